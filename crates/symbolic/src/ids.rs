//! The indices of the crate's tables.

lockstep_ir::ids! {
    /// A procedure of either version.
    pub ProcedureId;
    /// An object that outlives every call and can change, and its counterpart in the other version.
    pub(crate) GlobalKey;
    /// An object that never changes.
    pub(crate) ConstantId;
}
