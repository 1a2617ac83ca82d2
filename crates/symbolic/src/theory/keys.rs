//! The parts of an [`Operator`](crate::Operator)'s identity that describe an external call.

use std::mem::Discriminant;
use std::rc::Rc;

use lockstep_ir::{Purity, Scalar};

use crate::ids::GlobalKey;
use crate::memory::layout::Layout;
use crate::state::Target;

/// How an external function is called. Calls that differ in it are different functions.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CallSignature {
    pub(crate) purity: Purity,
    /// Whether the last operand describes the shared memory.
    pub(crate) has_shared_memory: bool,
    pub(crate) argument_kinds: Vec<Discriminant<Scalar>>,
    /// The positions of the pointer arguments that the call may write through.
    pub(crate) written_arguments: Vec<usize>,
}

/// What an external function can distinguish of an object, apart from its contents.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ObjectKey(pub(crate) ObjectIdentity);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ObjectIdentity {
    /// An object of the frame, with its key if it is a global.
    Frame(Rc<Layout>, Option<GlobalKey>),
    /// The null pointer's target, or a constant.
    Immutable(Target),
}
