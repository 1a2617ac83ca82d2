//! What a prover supplies to the evaluator.

use dashu_int::IBig;
use lockstep_ir::format::Conversion;
use lockstep_ir::{
    Access, External, Function, FunctionId, LocalId, Object, Program, Scalar, Stream, VariableId,
};

use crate::{Operator, Predicate};

/// A set of runs of one function, at one instruction.
pub trait Backend<'p>: Environment {
    /// The version that runs.
    fn get_program(&self) -> &'p Program;

    /// The function that runs.
    fn get_function(&self) -> &'p Function;

    /// Calls the function `id`, and returns its result if `result` receives one.
    fn call_function(
        &mut self,
        id: FunctionId,
        arguments: &[Argument<Self::Value>],
        result: Option<VariableId>,
    ) -> Result<Self::Value, Self::Stop>;
}

/// Values and conditions, as functions of the input.
pub trait Values: Sized {
    /// An integer, a float, a pointer or a trace.
    type Value: Copy;
    /// A truth value.
    type Condition: Copy;
    /// Why an instruction does not complete, such as the end of every run, or a need to split.
    type Stop;

    /// An integer constant.
    fn make_integer(&mut self, value: impl Into<IBig>) -> Self::Value;

    /// A float constant, from the bits of an `f64`.
    fn make_float(&mut self, bits: u64) -> Self::Value;

    /// The null pointer.
    fn make_null(&mut self) -> Self::Value;

    /// `operator` applied to `operands`.
    fn apply_operator(&mut self, operator: Operator, operands: &[Self::Value]) -> Self::Value;

    /// `predicate` applied to `operands`.
    fn test_predicate(
        &mut self,
        predicate: Predicate,
        operands: &[Self::Value],
    ) -> Result<Self::Condition, Self::Stop>;

    /// The condition that is `holds` on every run.
    fn make_condition(&mut self, holds: bool) -> Self::Condition;

    /// The value of `condition`, if it is the same on every run.
    fn get_truth_value(&self, condition: Self::Condition) -> Option<bool>;

    /// The opposite of `condition`.
    fn negate(&mut self, condition: Self::Condition) -> Self::Condition;

    /// The condition that `a` and `b` both hold.
    fn conjoin(&mut self, a: Self::Condition, b: Self::Condition) -> Self::Condition;

    /// 1 where `condition` holds, and 0 elsewhere.
    fn convert_to_integer(&mut self, condition: Self::Condition) -> Self::Value;
}

/// Variables, and the events that end or exclude a run.
pub trait Control: Values {
    /// The value of a variable of the running function.
    fn get_variable(&self, id: VariableId) -> Self::Value;

    /// Assigns a variable of the running function.
    fn set_variable(&mut self, id: VariableId, value: Self::Value);

    /// Runs `then` where `condition` holds, and `otherwise` elsewhere.
    fn branch_on(
        &mut self,
        condition: Self::Condition,
        then: impl FnOnce(&mut Self) -> Result<Self::Value, Self::Stop>,
        otherwise: impl FnOnce(&mut Self) -> Result<Self::Value, Self::Stop>,
    ) -> Result<Self::Value, Self::Stop>;

    /// Ends the runs on which `condition` holds with undefined behaviour.
    fn fault_if(&mut self, condition: Self::Condition) -> Result<(), Self::Stop>;

    /// Drops the inputs on which `condition` holds.
    fn drop_if(&mut self, condition: Self::Condition) -> Result<(), Self::Stop>;

    /// Forbids every claim about the runs on which `condition` holds. `construct` completes the
    /// sentence "the code ...".
    fn reject_if(
        &mut self,
        condition: Self::Condition,
        construct: &'static str,
    ) -> Result<(), Self::Stop>;

    /// Marks the runs on which `predicate` fails for `value` as overflowed. Returns whether it is
    /// known to hold on all the runs that go on.
    fn overflow_unless(
        &mut self,
        predicate: Predicate,
        value: Self::Value,
    ) -> Result<bool, Self::Stop>;

    /// Whether a run goes on with the wrapped value after an overflow. If not, its values are
    /// unspecified from there.
    fn follows_overflow(&self) -> bool;
}

/// The offsets at which an object may be accessed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Bounds<V> {
    /// Any: the object has no known start or end.
    Any,
    /// Any from zero on.
    FromZero,
    /// From zero to this size in bytes.
    Size(V),
}

/// A pointer, and every object that it can point into.
pub struct ResolvedPointer<B: Memory> {
    /// The pointer.
    pub pointer: B::Value,
    /// Its distance in bytes from the origin of its object.
    pub offset: B::Value,
    /// Each object, with the condition that it is the one. Exactly one holds on every run.
    pub targets: Vec<(B::Object, B::Condition)>,
}

/// Objects of bytes, each with a lifetime. The evaluator checks an access before it makes it.
pub trait Memory: Control {
    /// What a pointer points into. Null and dangling pointers have one that is not live.
    type Object: Copy;

    /// A pointer to the start of `object`.
    fn get_address(&mut self, object: Object) -> Self::Value;

    /// Finds the objects of `pointer`.
    fn resolve_pointer(
        &mut self,
        pointer: Self::Value,
    ) -> Result<ResolvedPointer<Self>, Self::Stop>;

    /// Whether the lifetime of `object` has begun and not ended.
    fn is_live(
        &mut self,
        object: Self::Object,
        offset: Self::Value,
    ) -> Result<Self::Condition, Self::Stop>;

    /// The bounds of a live `object`.
    fn get_bounds(&mut self, object: Self::Object) -> Bounds<Self::Value>;

    /// Whether a live `object` allows `access` to `size` bytes that lie within its bounds. It may
    /// be read-only, or have limits that only a caller knows.
    fn allows_access(
        &mut self,
        object: Self::Object,
        access: Access,
        size: Self::Value,
    ) -> Result<Self::Condition, Self::Stop>;

    /// The scalar at `address`, and whether it is initialised.
    fn load_value(
        &mut self,
        ty: Scalar,
        address: &ResolvedPointer<Self>,
    ) -> Result<(Self::Value, Self::Condition), Self::Stop>;

    /// Writes a scalar at `address`.
    fn store_value(
        &mut self,
        ty: Scalar,
        address: &ResolvedPointer<Self>,
        value: Self::Value,
    ) -> Result<(), Self::Stop>;

    /// Copies `size` bytes as `memmove` does, uninitialised ones too.
    fn copy_bytes(
        &mut self,
        to: &ResolvedPointer<Self>,
        from: &ResolvedPointer<Self>,
        size: Self::Value,
    );

    /// Sets `size` bytes to `byte`.
    fn fill_bytes(&mut self, to: &ResolvedPointer<Self>, byte: Self::Value, size: Self::Value);

    /// Makes a local live and uninitialised. A variable-length array has a `size` in bytes.
    fn begin_local(&mut self, id: LocalId, size: Option<Self::Value>);

    /// Ends the lifetime of a local.
    fn end_local(&mut self, id: LocalId);

    /// Creates a heap object of `size` bytes, which starts as a copy of `source` as far as that
    /// goes, and is otherwise uninitialised. The variable `result` will receive its address.
    fn allocate_object(
        &mut self,
        size: Self::Value,
        source: Option<&ResolvedPointer<Self>>,
        result: Option<VariableId>,
    ) -> Result<Self::Value, Self::Stop>;

    /// Whether `offset` in a live `object` is an address that `malloc` has returned.
    fn is_allocation(
        &mut self,
        object: Self::Object,
        offset: Self::Value,
    ) -> Result<Self::Condition, Self::Stop>;

    /// Ends the lifetime of the heap object at `address`.
    fn release_object(&mut self, address: &ResolvedPointer<Self>);
}

/// An argument of a call.
#[derive(Clone, Copy)]
pub struct Argument<V> {
    /// Its value.
    pub value: V,
    /// Its type. An integer that is computed counts as an `int`.
    pub ty: Scalar,
}

/// The trace, and the code outside the file.
pub trait Environment: Memory {
    /// All that has been printed and called so far.
    fn get_trace(&self) -> Self::Value;

    /// Replaces the trace.
    fn set_trace(&mut self, trace: Self::Value);

    /// The string at `offset` in `object`, without its final zero, if it is the same on every run.
    fn get_constant_string(&mut self, object: Self::Object, offset: Self::Value)
    -> Option<Vec<u8>>;

    /// `trace` after printing `text`, as an uninterpreted function of `trace` that `text` identifies.
    fn append_long_text(&mut self, stream: Stream, trace: Self::Value, text: &[u8]) -> Self::Value;

    /// The trace after printing the string at `offset` in `object`. `operands` are the trace before,
    /// and any width or precision that is an argument. Faults if the string cannot be read.
    fn append_string(
        &mut self,
        format: (Stream, Conversion),
        operands: &[Self::Value],
        object: Self::Object,
        offset: Self::Value,
    ) -> Result<Self::Value, Self::Stop>;

    /// `trace` after printing `arguments`, of which the first is a format that is not a constant.
    fn append_unknown_format(
        &mut self,
        stream: Stream,
        trace: Self::Value,
        arguments: &[Argument<Self::Value>],
    ) -> Result<Self::Value, Self::Stop>;

    /// Stores `text` in `buffer` as `snprintf` does. Faults if that overruns its object.
    fn store_text(
        &mut self,
        buffer: Self::Value,
        capacity: Self::Value,
        text: Self::Value,
    ) -> Result<(), Self::Stop>;

    /// Returns a value that identifies a call by all that it can see, the trace included, and makes
    /// the memory that it can write a function of that value.
    fn call_external(
        &mut self,
        external: &External,
        arguments: &[Argument<Self::Value>],
    ) -> Result<Self::Value, Self::Stop>;

    /// The result of the external `call`, which has the type `ty`.
    fn get_external_result(
        &mut self,
        external: &External,
        call: Self::Value,
        ty: Scalar,
    ) -> Self::Value;
}
