//! The identity of an uninterpreted function. Equal keys must denote one function.

use lockstep_ir::format::Conversion;
use lockstep_ir::{FloatType, FunctionId, Purity, Scalar, Side};

/// Identifies an uninterpreted function.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FunctionKey {
    /// A query of standard input.
    Input(lockstep_ir::InputQuery),
    /// A function with no parameters but its operands.
    Named(&'static str),
    /// `frexp` at one precision.
    Frexp(FloatType),
    /// `ldexp` at one precision.
    Ldexp(FloatType),
    /// The text that a `printf` conversion gives.
    Conversion(Conversion),
    /// A long text that is printed.
    Text(std::rc::Rc<[u8]>),
    /// A function that is the same in both versions, by its id in the old one.
    Shared(FunctionId),
    /// A function of one version.
    Defined(Side, FunctionId),
    /// A function that the file does not define.
    External {
        /// Its name.
        name: String,
        /// What it may depend on and change.
        purity: Purity,
        /// `None` if it returns `void`, and `Some(None)` if its result is not a scalar.
        result: Option<Option<Scalar>>,
    },
}

impl From<&'static str> for FunctionKey {
    fn from(name: &'static str) -> Self {
        Self::Named(name)
    }
}
