//! The register bytecode that a function is compiled to.
//!
//! A frame is the function's variables, then a pointer to each local, then constants and
//! intermediate results. Observation is compiled in as instructions of its own, so a run that
//! has no observer has no overhead for it.

use std::cmp::Ordering;

use dashu_int::IBig;
use lockstep_ir::{
    BitOp, BlockId, Callee, Comparison, ExternalId, Fault, FloatOp, FloatType, IntOp, IntType,
    LocalId, Location, MathFunction, OverflowBehavior, Scalar,
};

use crate::Site;
use crate::value::Value;

/// A position in a frame.
pub(crate) type Register = u32;
/// A position among a function's instructions.
pub(crate) type Label = u32;

/// A compiled function.
#[derive(Default)]
pub(crate) struct Code {
    pub(crate) instructions: Vec<Instruction>,
    /// The source of each instruction.
    pub(crate) locations: Vec<Location>,
    /// A new frame, before it gets its arguments.
    pub(crate) frame: Vec<Value>,
    pub(crate) parameters: Vec<Register>,
    pub(crate) locals: Vec<Register>,
}

pub(crate) enum Instruction {
    Move {
        to: Register,
        from: Register,
    },
    Large {
        to: Register,
        integer: Box<IBig>,
    },
    RequireSet {
        flag: Register,
        variable: Register,
        ty: Scalar,
    },
    Add(Arithmetic),
    Subtract(Arithmetic),
    Multiply(Arithmetic),
    Arithmetic(IntOp, Arithmetic),
    Bits(BitOp, Binary),
    RequireBelow {
        value: Register,
        limit: Register,
        fault: Fault,
    },
    Compare(Orders, Binary),
    FloatArithmetic(FloatOp, FloatType, Binary),
    FloatCompare(Orders, Binary),
    Math {
        to: Register,
        function: MathFunction,
        ty: FloatType,
        operands: [Register; 3],
    },
    IntToFloat {
        to: Register,
        from: Register,
        ty: FloatType,
    },
    FloatToFloat {
        to: Register,
        from: Register,
        ty: FloatType,
    },
    FloatToInt {
        to: Register,
        from: Register,
        overflow_behavior: OverflowBehavior,
    },
    Offset(Binary),
    SamePointer(Binary),
    Distance(Binary),
    InRange {
        to: Register,
        operands: [Register; 3],
    },
    Load {
        to: Register,
        address: Register,
        ty: Scalar,
        size: u32,
    },
    Store {
        address: Register,
        value: Register,
        ty: Scalar,
        size: u32,
    },
    Copy {
        target: Register,
        source: Register,
        size: Register,
    },
    Fill {
        target: Register,
        byte: Register,
        size: Register,
    },
    Create {
        to: Register,
        local: LocalId,
        size: Option<i64>,
    },
    Begin {
        local: Register,
        size: Register,
    },
    ExitKind {
        local: Register,
    },
    Assume(Register),
    Jump(Label),
    Branch {
        orders: Orders,
        a: Register,
        b: Register,
        then: Label,
        otherwise: Label,
    },
    Checkpoint(Box<Checkpoint>),
    Call(Box<Call>),
    Return(Option<Register>),
    Terminate(Register),
    Fault(Fault),
    ObserveDecision {
        site: Site,
        block: BlockId,
        comparison: Comparison,
        kind: Kind,
        a: Register,
        b: Register,
    },
    ObserveLoad {
        address: Register,
        size: u32,
    },
    ObserveExternal(ExternalId),
    ObserveComparison {
        site: Site,
        comparison: Comparison,
        kind: Kind,
        a: Register,
        b: Register,
    },
    ObserveStatement {
        block: BlockId,
        index: u32,
    },
}

#[derive(Clone, Copy)]
pub(crate) struct Binary {
    pub(crate) to: Register,
    pub(crate) a: Register,
    pub(crate) b: Register,
}

/// An integer operation together with the wrap that follows it.
#[derive(Clone, Copy)]
pub(crate) struct Arithmetic {
    pub(crate) registers: Binary,
    /// The results that fit both a machine word and the type, and so need no more thought.
    min: i64,
    max: i64,
    pub(crate) conversion: Option<(IntType, OverflowBehavior)>,
}

impl Arithmetic {
    pub(crate) fn new(registers: Binary, conversion: Option<(IntType, OverflowBehavior)>) -> Self {
        let ty = conversion.map_or(IntType::LONG, |(ty, _)| ty);
        let max = ty.max_value().try_into().unwrap_or(i64::MAX);
        Self { registers, min: ty.min_value() as i64, max, conversion }
    }

    #[inline(always)]
    pub(crate) fn admits(&self, result: i64) -> bool {
        self.min <= result && result <= self.max
    }
}

/// The orders of two operands in which a comparison holds, so that testing it needs no branch.
#[derive(Clone, Copy)]
pub(crate) struct Orders(u8);

impl Orders {
    pub(crate) fn from_comparison(comparison: Comparison) -> Self {
        let all = [Some(Ordering::Less), Some(Ordering::Equal), Some(Ordering::Greater), None];
        Self(all.into_iter().filter(|&order| comparison.holds(order)).map(Self::bit).sum())
    }

    #[inline(always)]
    pub(crate) fn contains(self, order: Option<Ordering>) -> bool {
        self.0 & Self::bit(order) != 0
    }

    #[inline(always)]
    fn bit(order: Option<Ordering>) -> u8 {
        match order {
            Some(order) => 1 << (order as i8 + 1),
            None => 8,
        }
    }
}

/// A function's start or a loop's head, where steps are paid for and a repetition is looked for.
pub(crate) struct Checkpoint {
    /// Which loop it is, outer ones first. `None` at the function's start.
    pub(crate) loop_rank: Option<u32>,
    /// The registers that can have a say in whether control comes back here.
    pub(crate) deciding: Vec<Register>,
}

pub(crate) struct Call {
    pub(crate) callee: Callee,
    pub(crate) arguments: Vec<(Register, Kind)>,
    pub(crate) result: Option<Register>,
}

/// How to read a [`Value`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Int,
    Float,
    Pointer,
}

impl From<Scalar> for Kind {
    fn from(ty: Scalar) -> Self {
        match ty {
            Scalar::Int(_) => Self::Int,
            Scalar::Float(_) => Self::Float,
            Scalar::Pointer => Self::Pointer,
        }
    }
}
