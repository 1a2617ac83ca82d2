//! One version's compiled code, and the state that its runs reuse so that they allocate little.

use std::cell::{Cell, OnceCell};
use std::collections::BTreeSet;
use std::ops::Range;
use std::rc::Rc;

use lockstep_ir::{
    Binding, Extent, FunctionId, Global, GlobalId, Input, Pair, Program, Shape, Side, Sides, Table,
    Type,
};

use crate::ObservedEvents;
use crate::code::Code;
use crate::compile::compile;
use crate::execution::Frame;
use crate::exposure::Exposure;
use crate::input::Sources;
use crate::integers::Integers;
use crate::linkage::{list_linked_globals, list_private_inputs};
use crate::memory::Memory;
use crate::reader::Reader;
use crate::repetition::Repetition;
use crate::value::Value;

/// What never changes about one version.
pub(crate) struct Version<'p> {
    pub(crate) side: Side,
    pub(crate) program: &'p Program,
    /// Whether the entry is `main`, so that no code runs before or after it.
    pub(crate) is_main: bool,
    /// For a global that both versions have, or that is an input: the name that both know it by.
    pub(crate) global_names: Table<GlobalId, Option<String>>,
    /// The globals that outside code can name.
    pub(crate) linked_globals: Vec<GlobalId>,
    /// The names of the pointer inputs whose objects outside code can reach only if it is passed them.
    pub(crate) private_inputs: BTreeSet<String>,
    /// The hidden global that holds the offset in standard input, if outside code can read that.
    pub(crate) input_offset: Option<GlobalId>,
    /// The names of either version's `linked_globals`, of the pointer inputs, and `stdin`.
    pub(crate) reserved_names: BTreeSet<String>,
    /// Each function's code when unobserved, and for each `ObservedEvents`.
    codes: Table<FunctionId, [OnceCell<Code>; 5]>,
    sites: Rc<Cell<usize>>,
}

impl<'p> Version<'p> {
    pub(crate) fn new(pair: &'p Pair, side: Side, sites: Rc<Cell<usize>>) -> Self {
        let program = &*pair.programs[side];
        let mut global_names = program.globals.map(|_| None);
        let old = &pair.programs.old;
        for ids in &pair.shared_globals {
            let global = &old.globals[ids.old];
            if pair.input_at(side, Binding::Global(ids[side])).is_some() && global.owner.is_some() {
                continue;
            }
            let owner = global.owner.filter(|_| {
                old.globals.values().filter(|other| other.name == global.name).count() > 1
                    || pair.inputs.iter().any(|input| input.name == global.name)
            });
            global_names[ids[side]] = Some(match owner {
                Some(owner) => {
                    let stem = format!("{}.{}", old.functions[owner].name, global.name);
                    let is_free = |name: &String| {
                        pair.inputs.iter().all(|input| input.name != *name)
                            && global_names.values().flatten().all(|other| other != name)
                    };
                    let numbered = (2..).map(|number| format!("{stem}#{number}"));
                    [stem.clone()].into_iter().chain(numbered).find(is_free).unwrap_or_default()
                }
                None => global.name.clone(),
            });
        }
        for input in &pair.inputs {
            if let Some(Binding::Global(id)) = input.binding[side] {
                global_names[id] = Some(input.name.clone());
            }
        }
        let codes = program.functions.map(|_| Default::default());
        let mut linked_globals = Sides::from_fn(|side| list_linked_globals(pair, side));
        let is_pointer = |input: &&Input| matches!(pair.shapes[input.shape], Shape::Pointer(..));
        let mut reserved_names: BTreeSet<_> =
            pair.inputs.iter().filter(is_pointer).map(|input| input.name.clone()).collect();
        for side in Side::BOTH {
            let globals = &pair.programs[side].globals;
            reserved_names.extend(linked_globals[side].iter().map(|&id| globals[id].name.clone()));
        }
        let linked_globals = std::mem::take(&mut linked_globals[side]);
        reserved_names.insert(Global::STANDARD_INPUT.into());
        let is_input_offset =
            |global: &Global| global.is_shared && global.name == Global::INPUT_OFFSET;
        let input_offset =
            program.globals.iter().find(|(_, global)| is_input_offset(global)).map(|(id, _)| id);
        Self {
            side,
            program,
            is_main: pair.is_main(),
            global_names,
            linked_globals,
            private_inputs: list_private_inputs(pair),
            input_offset,
            reserved_names,
            codes,
            sites,
        }
    }

    #[inline]
    pub(crate) fn code(
        &self,
        function: FunctionId,
        observed_events: Option<ObservedEvents>,
    ) -> &Code {
        let variant = match observed_events {
            None => 0,
            Some(observed_events) => 1 + observed_events as usize,
        };
        self.codes[function][variant].get_or_init(|| {
            compile(self.program, &self.program.functions[function], observed_events, &self.sites)
        })
    }
}

/// The state of one version's run.
pub(crate) struct Machine {
    pub(crate) memory: Memory,
    pub(crate) integers: Integers,
    pub(crate) input: Sources,
    pub(crate) registers: Vec<Value>,
    pub(crate) callers: Vec<Frame>,
    pub(crate) repetition: Repetition,
    /// The objects that callers and external functions have handed in.
    pub(crate) roots: Vec<Root>,
    /// Those of them that are the input of the present call.
    pub(crate) input_roots: Range<usize>,
    pub(crate) exposure: Exposure,
}

/// An object from outside, which has the same name in both versions.
pub(crate) struct Root {
    /// The pointer to it, as the user would write it: `p`, or `p->next`.
    pub(crate) name: String,
    pub(crate) pointer: Value,
    pub(crate) extent: Extent,
    pub(crate) element: Type,
    /// Where the input has the pointer.
    pub(crate) source: RootSource,
    /// The offset at which the run has freed it, which is then the start of a heap block.
    pub(crate) freed_offset: Option<i64>,
}

/// Where an input has the pointer to a [`Root`].
#[derive(Clone, Copy)]
pub(crate) enum RootSource {
    /// It is the parameter with this index among the pair's inputs.
    Parameter(usize),
    /// It is the result of an external call.
    Result {
        /// The index among the input's external results.
        index: usize,
        /// Whether the function is libc's.
        is_library: bool,
    },
    /// It is stored at this address.
    Stored(Value),
}

impl Machine {
    pub(crate) fn new(program: &Program) -> Self {
        Self {
            memory: Memory::new(program),
            integers: Integers::default(),
            input: Sources::default(),
            registers: Vec::new(),
            callers: Vec::new(),
            repetition: Repetition::default(),
            roots: Vec::new(),
            input_roots: 0..0,
            exposure: Exposure::default(),
        }
    }

    /// Goes back to the state before any run.
    pub(crate) fn reset(&mut self) {
        self.exposure.clear(&mut self.memory);
        // These go by the index of an external result, which runs on over consecutive calls.
        self.exposure.written_arguments.clear();
        self.exposure.written_objects.clear();
        self.memory.reset();
        self.integers.clear();
        self.input.clear();
        self.roots.clear();
        self.input_roots = 0..0;
    }

    pub(crate) fn input_root(&self, name: &str) -> Option<&Root> {
        self.roots[self.input_roots.clone()].iter().find(|root| root.name == name)
    }

    pub(crate) fn reader<'a>(&'a self, version: &'a Version<'_>) -> Reader<'a> {
        Reader::new(self, version.program, &version.global_names)
    }

    /// The work done outside the main loop since this was last asked, in instructions.
    pub(crate) fn take_work(&mut self) -> u64 {
        std::mem::take(&mut self.memory.work) + std::mem::take(&mut self.integers.work)
    }
}
