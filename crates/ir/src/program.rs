//! One version: its functions as control-flow graphs, its globals and its external functions.
//!
//! A scalar local whose address is never taken is a [`Variable`]. Everything else lives in memory:
//! globals, arrays, structs and the other locals. Memory is objects of bytes, and a pointer is an
//! object and a byte offset.

use std::collections::BTreeSet;

use crate::{
    AddressSource, AddressedFunction, BlockId, Expr, Extent, ExternalId, Fault, FloatType,
    FunctionId, GlobalId, Id, InputQuery, IntRange, IntType, LiteralId, LocalId, Object, Scalar,
    Struct, StructId, Table, Type, VariableId,
};

/// One version of the code.
#[derive(Clone, Debug, Default)]
pub struct Program {
    /// The functions that it defines, and the library functions that it uses.
    pub functions: Table<FunctionId, Function>,
    /// Its globals and static locals.
    pub globals: Table<GlobalId, Global>,
    /// The functions that it calls but does not define.
    pub externals: Table<ExternalId, External>,
    /// Its string literals with their final zero. Equal texts are one literal.
    pub literals: Table<LiteralId, Vec<u8>>,
    /// Its struct definitions.
    pub structs: Table<StructId, Struct>,
    /// Whether variables and memory cells hold integers beyond their type, as under `ideal`.
    pub unbounded: bool,
    /// Whether either version may index by a huge `size_t`, such as one that wrapped below zero.
    /// The provers must then take an access 2^62 bytes or more from its pointer as a fault.
    pub may_exceed_max_offset: bool,
    /// The functions whose address either version takes, by name. Both have the same list.
    pub addressed_functions: Vec<AddressedFunction>,
    /// Whether it writes a bit-field, which also loads the neighbouring bits. A read of an
    /// uninitialised value is then not known to be undefined.
    pub writes_bit_fields: bool,
    /// The addresses that it may store in memory, or pass to an external function.
    pub stored_addresses: BTreeSet<AddressSource>,
}

impl Program {
    /// No object extends this many bytes from a pointer into it.
    pub const MAX_OFFSET_BYTES: i64 = 1 << 62;

    /// Whether a call of `id` uses a parameter, standard input, or the result of an external call.
    pub fn reads_input(&self, id: FunctionId) -> bool {
        let entry = &self.functions[id];
        let mut uses_parameter = false;
        for expression in entry.expressions() {
            expression.for_each_variable(&mut |variable| {
                uses_parameter |=
                    entry.parameters.iter().any(|parameter| parameter.variable == variable);
            });
        }
        let reached = crate::footprint::cycles_below(self, [id]).concat();
        let mut instructions = reached.into_iter().flat_map(|id| self.functions[id].instructions());
        uses_parameter
            || instructions.any(|instruction| match &instruction.op {
                Op::Call { callee: Callee::Builtin(Builtin::Input(_)), .. } => true,
                Op::Call { callee: Callee::External(id), result, .. } => {
                    result.is_some()
                        || self.externals[*id].parameters.iter().any(|parameter| parameter.1)
                }
                _ => false,
            })
    }

    /// The values that a variable or memory cell of this type can hold.
    pub fn range(&self, ty: IntType) -> IntRange {
        let is_number = ty != IntType::BOOL && ty != IntType::FUNCTION_ADDRESS;
        if self.unbounded && is_number { IntRange::ALL } else { ty.range() }
    }
}

/// A stretch of the user's text. Lines and columns count from 1, and the end is exclusive.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Location {
    /// The line where it starts.
    pub line: u32,
    /// The character where it starts.
    pub column: u32,
    /// The line where it ends.
    pub end_line: u32,
    /// The character after its last.
    pub end_column: u32,
}

/// A function, as a control-flow graph that starts at [`Function::entry`].
#[derive(Clone, Debug)]
pub struct Function {
    /// Its name in the source.
    pub name: String,
    /// Who wrote it.
    pub origin: Origin,
    /// The whole definition.
    pub location: Location,
    /// Its declared parameters.
    pub parameters: Vec<Parameter>,
    /// Its declared result, if that is not `void`.
    pub result: Option<Type>,
    /// For a struct result: a pointer, passed after the declared arguments, to the caller's object
    /// that receives it. The function returns that pointer.
    pub result_pointer: Option<VariableId>,
    /// Its scalar variables. All but the parameters start as zero, or null.
    pub variables: Table<VariableId, Variable>,
    /// Its objects. Each call has its own, which die when it returns. Those of a fixed size start
    /// live and uninitialised.
    pub locals: Table<LocalId, Local>,
    /// Whether its text calls `assume`. The ranges of some external results are assumed too.
    pub has_assume: bool,
    /// Whether it may let the padding of a struct be read, through a pointer of another type.
    pub bares_padding: bool,
    /// Whether it has external linkage.
    pub is_exported: bool,
    /// Its expressions whose result depends on an order of evaluation that C leaves unspecified.
    pub unsequenced: Vec<Location>,
    /// Whether it may test a pointer of the input for equality with one into a string literal.
    pub compares_input_with_literal: bool,
    /// Its blocks, all reachable from the first, which no edge enters. None if it is unreadable.
    pub blocks: Table<BlockId, Block>,
}

impl Function {
    /// The built-ins that gcc expands whatever their arguments are, even if the file defines them.
    pub const ALWAYS_EXPANDED: &str =
        "abs labs llabs imaxabs fabs fabsf isdigit isascii toascii isnan isinf bcopy bzero bcmp";

    /// The block where a call starts.
    pub fn entry(&self) -> BlockId {
        BlockId::new(0)
    }

    /// The variables that receive a call's arguments, in order.
    pub fn argument_variables(&self) -> impl Iterator<Item = VariableId> {
        self.parameters.iter().map(|parameter| parameter.variable).chain(self.result_pointer)
    }

    /// Whether it is `main`, and its parameters start with a count and an array of strings.
    pub fn takes_command_line(&self) -> bool {
        let is_strings =
            |ty: &Type| matches!(ty, Type::Pointer(target) if matches!(**target, Type::Pointer(_)));
        self.name == "main"
            && matches!(&self.parameters[..], [count, strings, ..] if matches!(count.ty, Type::Int(_)) && is_strings(&strings.ty))
    }

    /// Every instruction of every block.
    pub fn instructions(&self) -> impl Iterator<Item = &Instruction> {
        self.blocks.values().flat_map(|block| &block.instructions)
    }

    /// Every expression tree of every block.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        self.blocks.values().flat_map(Block::expressions)
    }

    /// The type of one of its expressions. An integer that is computed counts as an `int`.
    pub fn type_of(&self, expr: &Expr) -> Scalar {
        match *expr {
            Expr::Variable(variable) | Expr::IfSet { variable, .. } => self.variables[variable].ty,
            Expr::Load(ty, _) => ty,
            Expr::Null | Expr::Address(_) | Expr::Offset(..) => Scalar::Pointer,
            Expr::Float(ty, _)
            | Expr::FloatArithmetic(_, ty, ..)
            | Expr::Math(_, ty, _)
            | Expr::IntToFloat(ty, _)
            | Expr::FloatToFloat(ty, _) => Scalar::Float(ty),
            Expr::Int(_)
            | Expr::Arithmetic(..)
            | Expr::Bits(..)
            | Expr::Fit(..)
            | Expr::Below { .. }
            | Expr::Compare(..)
            | Expr::FloatCompare(..)
            | Expr::FloatToInt(..)
            | Expr::SamePointer(..)
            | Expr::InRange(_)
            | Expr::Distance(..) => Scalar::Int(IntType::INT),
        }
    }

    /// Whether one of its expressions may be a pointer to anything but a string literal.
    pub fn may_point_at_data(&self, expr: &Expr) -> bool {
        self.type_of(expr) == Scalar::Pointer
            && *expr != Expr::Null
            && !matches!(expr.base_object(), Some(Object::Literal(_)))
    }
}

/// Where a function comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The user's file.
    Source,
    /// The user's file, but it uses something that is rejected. No entry reaches it.
    Unreadable,
    /// Lockstep's own library, such as `strlen`. Its locations mean nothing to the user, who is
    /// shown the location of the call instead.
    Library,
    /// The user's `--assume` expressions.
    Assumption,
}

/// A declared parameter.
#[derive(Clone, Debug)]
pub struct Parameter {
    /// Its name in the source.
    pub name: String,
    /// Its type, with arrays and references turned into pointers.
    pub ty: Type,
    /// What its declaration promises, if it is a pointer. This binds only the entry's inputs.
    pub extent: Extent,
    /// Whether it is a `restrict` pointer, so that no other pointer may modify what it accesses.
    pub is_restrict: bool,
    /// The variable that receives the argument. For a struct that is a pointer to the caller's
    /// value, which the function copies before it does anything else.
    pub variable: VariableId,
}

impl Parameter {
    /// The name of the last parameter of a variadic function, which points at its other arguments.
    pub const UNNAMED_ARGUMENTS: &str = "__va_arguments";
}

/// A scalar that no pointer can reach.
#[derive(Clone, Debug)]
pub struct Variable {
    /// Its name in the source, or one made up that no C identifier can equal.
    pub name: String,
    /// Its type. Every value assigned to it lies in the type's [range](Program::range).
    pub ty: Scalar,
    /// Why it exists.
    pub role: Role,
}

/// Why a variable exists.
#[derive(Clone, Debug)]
pub enum Role {
    /// The user declared it.
    Named {
        /// Its declared type.
        ty: Type,
        /// From its declaration to the end of its block.
        scope: Location,
    },
    /// It holds part of an expression.
    Temporary,
    /// It is 1 while the given variable has a value, and 0 otherwise. Only a variable that some
    /// path reads before writing it has such a flag.
    SetFlag(VariableId),
}

/// A local that lives in memory.
#[derive(Clone, Debug)]
pub struct Local {
    /// Its name, unless it is a temporary.
    pub name: Option<String>,
    /// Its type. A variable-length array, of any rank, is one row of its fixed-size elements.
    pub ty: Type,
    /// From its declaration to the end of its block.
    pub scope: Location,
    /// Whether it is defined `const`, so that no well-defined code modifies it.
    pub is_const: bool,
    /// Whether its address may reach an external function, which may then retain it.
    pub is_shared: bool,
    /// Whether it is declared without an initialiser.
    pub starts_uninitialised: bool,
}

/// A global or a static local.
#[derive(Clone, Debug)]
pub struct Global {
    /// Its name in the source.
    pub name: String,
    /// For a static local, the function that declares it.
    pub owner: Option<FunctionId>,
    /// Its type. An `extern` array of unknown length has no known end.
    pub ty: Type,
    /// Its initialiser's cells by rising offset; all else is zero. `None` if it is only declared.
    pub initial: Option<Vec<InitialCell>>,
    /// Whether it is `const`, so that writing to it faults.
    pub read_only: bool,
    /// Whether any function of this version can write it, by name or through a pointer.
    pub written: bool,
    /// Whether its address is used for anything but an access on the spot.
    pub escapes: bool,
    /// Whether it has external linkage.
    pub is_exported: bool,
    /// Whether a call that [runs other code](External::runs_other_code) may read it, and write it
    /// unless it is `read_only`. False for a global that the pair does not reach.
    pub is_shared: bool,
    /// Whether code that runs after the entry returns can read its final value.
    pub liveness: Liveness,
    /// Its declaration.
    pub location: Location,
}

impl Global {
    /// The name of the object that `stdin` points at: one constant byte, which no input moves.
    pub const STANDARD_INPUT: &str = "stdin";

    /// The start of the name of each compound literal at file scope.
    pub const LITERAL_PREFIX: &str = "__literal_";

    /// Whether it is `errno`, which a [library function](External::is_library) may write too.
    pub fn is_errno(&self) -> bool {
        self.name == "errno" && self.owner.is_none()
    }
}

/// Whether the value of a global is read before it is overwritten.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Liveness {
    /// It never is, so the value is not compared.
    Dead,
    /// It may be. A proof must compare the value, but a difference in it is no witness.
    Uncertain,
    /// It is.
    Live,
}

/// One scalar of a global's initialiser.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct InitialCell {
    /// Its distance in bytes from the start of the global.
    pub offset: u64,
    /// Its type.
    pub ty: Scalar,
    /// A constant, an address, or an address moved by a constant.
    pub value: Expr,
}

/// A function that is called but not defined.
#[derive(Clone, Debug)]
pub struct External {
    /// Its name.
    pub name: String,
    /// Its result, if that is not `void`.
    pub result: Option<Type>,
    /// Its declared parameters, each with whether the function may write through it. It may write
    /// through any pointer that comes after them.
    pub parameters: Vec<(Type, bool)>,
    /// What its result depends on.
    pub purity: Purity,
    /// Whether it is a function of libc. That accesses only its arguments and `errno`, retains no
    /// pointer, and calls no function of the file.
    pub is_library: bool,
    /// Whether it has the attribute `malloc`, so that its result points into no other object.
    pub returns_new_object: bool,
    /// What it stands for. A prover need not know.
    pub kind: ExternalKind,
}

/// What an [`External`] stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ExternalKind {
    /// The function with its name.
    Named,
    /// The function with its name, which takes or returns a struct by value. It is given a pointer to
    /// a copy of each such argument, and then a pointer to zeros for the result.
    ByValue {
        /// The bit of each parameter that stands for a struct, from the least significant on.
        parameter_mask: u32,
        /// Whether the last parameter receives the result.
        has_result: bool,
    },
    /// `(address, ...)`: the function outside the file that a function pointer points at.
    Indirect,
    /// `(pointer, value)`: an access to a `volatile` object, which holds or receives `value`. A
    /// read may have any result, and in a witness has `value`.
    VolatileAccess,
    /// `(pointer)`: the numeric value of an address, on which no witness may rest.
    Address,
    /// A function of libc whose effects are not modelled, so that no witness may rest on a call.
    Unmodelled,
    /// A function of the file that cannot be read, and that is the same in both versions. Its
    /// arguments are followed by the addresses of the globals that it may use. No run can pass it.
    Opaque,
}

impl External {
    /// The start of the name of each [`ExternalKind::Indirect`] function.
    pub const INDIRECT_CALL: &str = "__indirect_call";
    /// The start of the name of each [`ExternalKind::VolatileAccess`].
    pub const VOLATILE_ACCESS: &str = "__volatile_";

    /// Whether a call may access every [shared](Global::is_shared) object, not just its arguments.
    pub fn runs_other_code(&self) -> bool {
        self.purity == Purity::Observed && !self.is_library
    }

    /// Whether a call may read and write `global` without being passed its address.
    pub fn can_modify(&self, global: &Global) -> bool {
        self.purity == Purity::Observed
            && !global.read_only
            && global.is_shared
            && (!self.is_library || global.is_errno())
    }
}

/// What the result of an external function depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Purity {
    /// Its arguments. Calls are not observed, and write nothing.
    Const,
    /// Its arguments and memory. Calls are not observed, and write nothing.
    Pure,
    /// The calls so far. Each is part of the trace.
    Observed,
}

/// Instructions that run in order, and where to go after them.
#[derive(Clone, Debug)]
pub struct Block {
    /// The instructions.
    pub instructions: Vec<Instruction>,
    /// What follows them.
    pub exit: Exit,
    /// The source of the exit: a condition, a `return`, or a function's closing brace.
    pub exit_location: Location,
}

impl Block {
    /// Every expression tree, in the order of evaluation.
    pub fn expressions(&self) -> impl Iterator<Item = &Expr> {
        let operands = self.instructions.iter().flat_map(|instruction| instruction.op.operands());
        operands.chain(self.exit.operand())
    }
}

/// An operation and its location in the source.
#[derive(Clone, Debug)]
pub struct Instruction {
    /// What it does.
    pub op: Op,
    /// Where it comes from.
    pub location: Location,
}

/// What an instruction does, once its operands are evaluated in the order of its fields.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Op {
    /// Nothing: a statement, or a loop's condition or step, starts here. These are the locations
    /// where points are reported and where a stepper stops.
    Statement,
    /// Sets a variable.
    Assign(VariableId, Expr),
    /// Evaluates an expression only for its faults and overflows.
    Evaluate(Expr),
    /// Writes a scalar. Faults unless the address is live, in bounds and writable.
    Store {
        /// The type of the cell.
        ty: Scalar,
        /// Where it is.
        address: Expr,
        /// A value in the type's range.
        value: Expr,
    },
    /// Copies bytes as `memmove` does, uninitialised ones too. Faults unless both ranges are live
    /// and in bounds, and the target is writable. A size of zero never faults.
    Copy {
        /// The target.
        to: Expr,
        /// The source.
        from: Expr,
        /// The number of bytes.
        size: Expr,
    },
    /// Sets bytes as `memset` does, with the faults of a copy.
    Fill {
        /// The target.
        to: Expr,
        /// The byte, from 0 to 255.
        byte: Expr,
        /// The number of bytes.
        size: Expr,
    },
    /// Makes a local live and uninitialised. A variable-length array gets its size in bytes.
    Begin(LocalId, Option<Expr>),
    /// Ends a local's life, until the next `Begin`.
    End(LocalId),
    /// Drops the input unless the integer is non-zero.
    Assume(Expr),
    /// Calls a function. Faults if there is a `result` and the function returns none.
    Call {
        /// The function.
        callee: Callee,
        /// The arguments, converted to the parameters' types or promoted. A `long` that an external
        /// function does not declare is made unsigned, since -1 and -1L do not fill a register alike.
        arguments: Vec<Expr>,
        /// The variable, of the result's type, that receives it if it is used.
        result: Option<VariableId>,
    },
}

impl Op {
    /// The operands, in the order of their evaluation.
    pub fn operands(&self) -> impl Iterator<Item = &Expr> {
        let (fixed, rest): ([Option<&Expr>; 3], &[Expr]) = match self {
            Self::Statement | Self::End(_) => ([None; 3], &[]),
            Self::Assign(_, a) | Self::Evaluate(a) | Self::Assume(a) => {
                ([Some(a), None, None], &[])
            }
            Self::Begin(_, size) => ([size.as_ref(), None, None], &[]),
            Self::Store { address, value, .. } => ([Some(address), Some(value), None], &[]),
            Self::Copy { to, from: b, size } | Self::Fill { to, byte: b, size } => {
                ([Some(to), Some(b), Some(size)], &[])
            }
            Self::Call { arguments, .. } => ([None; 3], arguments),
        };
        fixed.into_iter().flatten().chain(rest)
    }

    /// The variable that it sets.
    pub fn assigned(&self) -> Option<VariableId> {
        match *self {
            Self::Assign(variable, _) => Some(variable),
            Self::Call { result, .. } => result,
            _ => None,
        }
    }
}

/// What a call calls.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    /// A function of the program.
    Defined(FunctionId),
    /// A function outside it.
    External(ExternalId),
    /// A library function that cannot be written in the accepted C.
    Builtin(Builtin),
}

/// A library function that cannot be written in the accepted C.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Builtin {
    /// `printf(format, ...)` to a stream. `puts`, `fputs` and `putchar` are lowered to it.
    Print(Stream),
    /// `snprintf(buffer, size, format, ...)`. `sprintf` is lowered to it.
    Format,
    /// `malloc(size)`, which never fails.
    Allocate,
    /// `realloc(pointer, size)`, which never fails.
    Reallocate,
    /// `free(pointer)`.
    Free,
    /// `frexp(x, &exponent)`.
    Frexp(FloatType),
    /// `ldexp(x, exponent)`.
    Ldexp(FloatType),
    /// A query of standard input: a function of its integer arguments alone, with no effect.
    Input(InputQuery),
    /// `fflush(stdout)`. Only a pair that may [discard](Self::DiscardOutput) output has it.
    Flush,
    /// Discards the text that `stdout` has buffered, as `_exit` does.
    DiscardOutput,
    /// Has no effect. Unless its argument is non-zero, the IR gives only one of several behaviours
    /// that gcc's program may have, so neither a proof nor a witness may rest on the run.
    Require(Unspecified),
}

/// A behaviour of gcc's program that the IR does not determine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unspecified {
    /// The sign of a NaN.
    NanSign,
    /// The result of operands that conflict, where gcc's order of evaluation is not known.
    EvaluationOrder,
    /// Whether a `restrict` promise holds of two pointers into one object.
    Restrict,
    /// The result of a built-in that replaces a call of the file's own function.
    Expansion,
    /// What a pointer that is made from an integer points at, or who can use an address as one.
    Address,
    /// Whether the promise of a `restrict` local, member or global holds.
    UncheckedRestrict,
    /// The effect of a call through a pointer whose type is not the function's.
    FunctionType,
    /// A call of an unknown function through a pointer, with a struct or an `__int128` by value.
    IndirectAggregate,
    /// The value of a parameter whose argument has another type, in a call with no prototype.
    ArgumentType,
    /// The contents of a `va_list` that a callee may have consumed, or that another file made.
    ArgumentList,
    /// The accesses that gcc makes to a `volatile` struct or bit-field, or a `volatile` pointer's value.
    VolatileAggregate,
    /// The text that `stdout` has buffered after `setvbuf`.
    Buffering,
}

impl Unspecified {
    /// A predicate for messages, whose subject is the code.
    pub fn describe(self) -> &'static str {
        match self {
            Self::NanSign => "reads the sign of a NaN",
            Self::EvaluationOrder => "depends on an order of evaluation that gcc does not fix",
            Self::Restrict => "has a `restrict` pointer and another pointer into one object",
            Self::Expansion => "calls a function that gcc may replace with a built-in",
            Self::Buffering => "calls `_exit` after changing the buffering of `stdout`",
            Self::Address => "depends on the numeric value of an address",
            Self::UncheckedRestrict => "uses a `restrict` pointer that is not a parameter",
            Self::FunctionType => "calls a function through a pointer of another type",
            Self::IndirectAggregate => {
                "passes a struct by value through a pointer to an unknown function"
            }
            Self::ArgumentType => {
                "passes an argument of the wrong type to a function with no prototype"
            }
            Self::ArgumentList => "uses a `va_list` that is an input, or that it has passed on",
            Self::VolatileAggregate => "accesses a `volatile` struct, bit-field or pointer",
        }
    }
}

/// Where text is printed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stream {
    /// `stdout`.
    Output,
    /// `stderr`.
    Error,
}

/// How a block ends.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Exit {
    /// Goes on in another block.
    Jump(BlockId),
    /// Goes on in the first block if the integer is non-zero, and otherwise in the second.
    Branch(Expr, BlockId, BlockId),
    /// Returns. The entry faults if it has a result type and returns no value.
    Return(Option<Expr>),
    /// Ends the program as `exit` does. Only the `int` modulo 256 is observed.
    Terminate(Expr),
    /// Faults.
    Fault(Fault),
}

impl Exit {
    /// The number of distinct exit statuses. Provers give an abort this status, which no exit has.
    pub const STATUS_COUNT: u32 = 256;

    /// Whether it aborts.
    pub fn is_abort(&self) -> bool {
        matches!(self, Self::Fault(fault) if fault.is_abort())
    }

    /// The expression that it evaluates.
    pub fn operand(&self) -> Option<&Expr> {
        match self {
            Self::Branch(value, ..) | Self::Terminate(value) => Some(value),
            Self::Return(value) => value.as_ref(),
            Self::Jump(_) | Self::Fault(_) => None,
        }
    }

    /// The blocks that can follow.
    pub fn successors(&self) -> impl DoubleEndedIterator<Item = BlockId> + use<> {
        match *self {
            Self::Jump(next) => [Some(next), None],
            Self::Branch(_, then, otherwise) => [Some(then), Some(otherwise)],
            Self::Return(_) | Self::Terminate(_) | Self::Fault(_) => [None, None],
        }
        .into_iter()
        .flatten()
    }
}
