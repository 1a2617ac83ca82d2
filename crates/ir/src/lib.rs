//! The intermediate representation that the interpreter runs and every engine reads.
//!
//! Only the lowering knows C. Here integers are unbounded, and promotions, wrapping, overflow,
//! short circuits, `switch` and faults are all explicit, so no engine needs to know which integer
//! model is in force. A [`Program`] is one version. A [`Pair`] is one comparison of two of them.

mod counted;
mod datum;
mod effects;
mod expr;
mod float;
pub mod flow;
pub mod footprint;
pub mod format;
mod function_address;
mod ids;
mod input;
mod layout;
mod pair;
mod premise;
mod program;
pub mod scan_format;
mod sides;
mod types;

pub use counted::is_counted;
pub use datum::{Datum, ExternalResult, Inputs};
pub use effects::{Access, AddressSource};
pub use expr::{BitOp, Comparison, Expr, Fault, IntOp, Object, OverflowBehavior};
pub use float::{FloatOp, MathFunction};
pub use function_address::AddressedFunction;
pub use ids::{
    BlockId, ExternalId, FunctionId, GlobalId, Id, LiteralId, LocalId, ShapeId, StructId, Table,
    VariableId,
};
pub use input::{ByteSet, InputItem, InputQuery};
pub use layout::have_same_layout;
pub use pair::{Binding, Change, DroppedInputs, FunctionMatch, Input, Pair, Shape};
pub use premise::{Premise, Relaxation};
pub use program::{
    Block, Builtin, Callee, Exit, External, ExternalKind, Function, Global, InitialCell,
    Instruction, Liveness, Local, Location, Op, Origin, Parameter, Program, Purity, Role, Stream,
    Unspecified, Variable,
};
pub use sides::{Side, Sides};
pub use types::{Extent, Field, FloatType, IntRange, IntType, Scalar, Struct, Type};
