//! One question: two versions, an entry in each, and what corresponds to what.

use std::rc::Rc;

use crate::footprint::{self, Footprint};
use crate::{
    Callee, Expr, Extent, FloatType, Function, FunctionId, GlobalId, IntRange, Liveness, Op,
    Premise, Program, Scalar, ShapeId, Side, Sides, Table, Type,
};

/// Two versions to compare from one entry.
#[derive(Clone, Debug)]
pub struct Pair {
    /// The versions.
    pub programs: Sides<Rc<Program>>,
    /// The function where each starts.
    pub entry: Sides<FunctionId>,
    /// The entry's parameters, then the globals that are inputs and that either entry can reach.
    /// Every other global that is reached starts from its initialiser.
    pub inputs: Vec<Input>,
    /// The shapes that the inputs refer to.
    pub shapes: Table<ShapeId, Shape>,
    /// The globals that both versions have and whose final values are compared. One is left out
    /// only if it provably ends the same: neither entry reaches it, and it starts the same.
    pub shared_globals: Vec<Sides<GlobalId>>,
    /// Every function that either entry can reach, with its counterpart if it has one.
    pub functions: Vec<FunctionMatch>,
    /// A function with the parameters of that side's entry, which writes nothing outside itself.
    /// An input is dropped unless the function returns on it, without overflow. It holds the
    /// `--assume` expressions, and any limit on inputs of differing types that a shape cannot state.
    pub assumption: Sides<Option<FunctionId>>,
    /// The inputs that are dropped because of what the old version does on them.
    pub dropped: DroppedInputs,
    /// What a proof about this pair takes for granted.
    pub premises: Vec<Premise>,
    /// Whether the entry is a function below the user's entry, so that its caller sees all that it does.
    pub is_callee: bool,
}

/// The inputs that the old version's outcome rules out.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DroppedInputs {
    /// No input.
    #[default]
    None,
    /// Those on which it is undefined. This poses the `refinement` question.
    Undefined,
    /// Those on which it faults, overflows, diverges, or is a `main` with a non-zero exit status.
    /// This is `--reference`.
    Invalid,
}

impl Pair {
    /// One version's entry function.
    pub fn entry_function(&self, side: Side) -> &Function {
        &self.programs[side].functions[self.entry[side]]
    }

    /// Whether the entry is `main`, for which returning and exiting are one outcome.
    pub fn is_main(&self) -> bool {
        !self.is_callee && Side::BOTH.iter().all(|&side| self.entry_function(side).name == "main")
    }

    /// Whether the final values of two shared globals are part of the outcome `returns`.
    pub fn get_liveness(&self, ids: Sides<GlobalId>) -> Liveness {
        let Sides { old, new } =
            Sides::from_fn(|side| self.programs[side].globals[ids[side]].liveness);
        match (self.is_callee, old == new) {
            (true, _) => Liveness::Live,
            (false, true) => old,
            (false, false) => Liveness::Uncertain,
        }
    }

    /// All that either entry can do.
    pub fn get_footprint(&self) -> Footprint {
        let mut either = footprint::of_function(&self.programs.old, self.entry.old);
        either.absorb(&footprint::of_function(&self.programs.new, self.entry.new));
        either
    }

    /// Whether the entry is `main(int argc, char **argv)`, so that those are the first two inputs.
    pub fn has_command_line(&self) -> bool {
        Side::BOTH.iter().all(|&side| self.entry_function(side).takes_command_line())
            && matches!(&self.inputs[..], [a, b, ..] if a.binding.both().is_some() && b.binding.both().is_some())
    }

    /// The position in [`inputs`](Self::inputs) of the input that is bound there.
    pub fn input_at(&self, side: Side, binding: Binding) -> Option<usize> {
        self.inputs.iter().position(|input| input.binding[side] == Some(binding))
    }

    /// One version's functions that this comparison covers, grouped by mutual recursion, callees
    /// first.
    pub fn call_cycles(&self, side: Side) -> Vec<Vec<FunctionId>> {
        let matched = self.functions.iter().filter_map(|matched| matched.ids[side]);
        footprint::cycles_below(&self.programs[side], matched.chain(self.assumption[side]))
    }

    /// The match that holds one version's function, if an entry can reach it.
    pub fn match_of(&self, side: Side, function: FunctionId) -> Option<&FunctionMatch> {
        self.functions.iter().find(|matched| matched.ids[side] == Some(function))
    }

    /// Every function of either version that the entries can reach.
    pub fn reached_functions(&self) -> impl Iterator<Item = (&Program, &Function)> {
        Side::BOTH.into_iter().flat_map(move |side| {
            let (program, matches) = (&*self.programs[side], self.functions.iter());
            matches
                .filter_map(move |matched| Some((program, &program.functions[matched.ids[side]?])))
        })
    }

    /// Whether the entries reach more code than a textbook function has, as in a library.
    pub fn is_large(&self) -> bool {
        /// About 40 lines of C in each version.
        const MAX_SMALL_INSTRUCTION_COUNT: usize = 240;
        let functions = self
            .reached_functions()
            .filter(|(_, function)| function.origin == crate::Origin::Source);
        functions
            .flat_map(|(_, function)| function.instructions())
            .nth(MAX_SMALL_INSTRUCTION_COUNT)
            .is_some()
    }

    /// Whether the code reads a pointer that its input may have put in memory.
    pub fn loads_input_pointer(&self) -> bool {
        let is_linked = |side: Side, binding| {
            let program = &self.programs[side];
            let stored = match binding {
                Binding::Global(id) => &program.globals[id].ty,
                Binding::Parameter(position) => {
                    match &self.entry_function(side).parameters[position].ty {
                        Type::Pointer(target) if **target == Type::Opaque => return true,
                        Type::Pointer(target) => target,
                        other => other,
                    }
                }
            };
            stored.holds_pointer(&program.structs)
        };
        let bindings = |side: Side| self.inputs.iter().filter_map(move |input| input.binding[side]);
        let mut loads = false;
        if Side::BOTH.into_iter().any(|side| bindings(side).any(|binding| is_linked(side, binding)))
        {
            for expression in
                self.reached_functions().flat_map(|(_, function)| function.expressions())
            {
                expression
                    .walk(&mut |node| loads |= matches!(node, Expr::Load(Scalar::Pointer, _)));
            }
        }
        loads
    }

    /// Whether padding may be both written and looked at, so that a struct is more than its fields.
    pub fn padding_matters(&self) -> bool {
        let functions = || self.reached_functions().map(|(_, function)| function);
        let writes_blocks = |function: &Function| {
            function
                .instructions()
                .any(|instruction| matches!(instruction.op, Op::Copy { .. } | Op::Fill { .. }))
        };
        functions().any(|function| function.bares_padding) && functions().any(writes_blocks)
    }

    /// Whether an external function returns a pointer that the code can follow.
    pub fn gets_external_pointer(&self) -> bool {
        self.reached_functions().any(|(program, function)| {
            function.instructions().any(|instruction| match instruction.op {
                Op::Call { callee: Callee::External(id), result: Some(_), .. } => {
                    matches!(&program.externals[id].result, Some(Type::Pointer(instruction)) if **instruction != Type::Opaque)
                }
                _ => false,
            })
        })
    }

    /// Whether a later call could see a global that a call, of any function, has changed from its
    /// initialiser. If not, the `state` side question is decided: they are the same.
    pub fn keeps_state(&self) -> bool {
        !self.is_main()
            && Side::BOTH.into_iter().any(|side| {
                let program = &self.programs[side];
                let reached = footprint::of_function(program, self.entry[side]).globals;
                reached.into_iter().any(|id| {
                    program.globals[id].written
                        && program.globals[id].liveness != Liveness::Dead
                        && !program.globals[id].is_input_state()
                        && self.input_at(side, Binding::Global(id)).is_none()
                })
            })
    }
}

/// Something that both versions start from.
#[derive(Clone, Debug)]
pub struct Input {
    /// Its name in witnesses and regions: the old version's, if it has one. No two are equal.
    pub name: String,
    /// Its declared type as C formats it, for the report. Empty in a pair that an engine makes.
    pub type_name: String,
    /// The values that it ranges over, which both versions can hold.
    pub shape: ShapeId,
    /// Where each version receives it, if it does. Each converts it to its own type, exactly.
    pub binding: Sides<Option<Binding>>,
}

/// Where a version receives an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Binding {
    /// The entry's parameter at this position.
    Parameter(usize),
    /// The initial value of a global.
    Global(GlobalId),
}

/// A set of input values, apart from either version's layout.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    /// Nothing that can be read, such as the target of a pointer to an incomplete struct.
    Opaque,
    /// An integer.
    Int(IntRange),
    /// Any float of the type.
    Float(FloatType),
    /// A pointer to elements of a shape. A `void *` points at `unsigned char`.
    Pointer(ShapeId, Extent),
    /// An array, with no known end if it has no length.
    Array(ShapeId, Option<u64>),
    /// The fields of either version, by name. A version ignores those that it lacks.
    Struct(Vec<(String, ShapeId)>),
}

/// A function and its counterpart in the other version.
#[derive(Clone, Debug)]
pub struct FunctionMatch {
    /// The function in each version. An added or removed one has no counterpart.
    pub ids: Sides<Option<FunctionId>>,
    /// What the text alone says about the two.
    pub change: Change,
}

/// How a function's code compares with its counterpart's, after macros, constants and types are
/// resolved, and apart from the names of locals and locations in the file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// The same code, and everything that it reaches is the same too. From equal states the two
    /// do exactly the same, overflow and divergence included.
    Unchanged,
    /// The same code on the same globals and literals, with each call going to counterparts, but
    /// something that it reaches through calls is modified.
    CallsModified,
    /// Other code, or no counterpart, or it names a global whose type, constness or fixed initial
    /// value is not its counterpart's.
    Modified,
}
