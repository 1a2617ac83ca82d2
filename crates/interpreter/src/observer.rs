//! Ways to observe a run from outside: its comparisons, or its state at each statement.

use lockstep_ir::{
    BlockId, Comparison, Extent, ExternalId, FunctionId, GlobalId, Id, LocalId, Location, Role,
    Side, Type, VariableId,
};

use crate::memory::global_address;
use crate::reader::Reader;
use crate::value::Value;
use crate::{Decision, Event, InputAddress, Observed};

lockstep_ir::ids! {
    /// A comparison in either version. A [`Runner`](crate::Runner) numbers them densely.
    pub Site;
}

/// Something that is told about a run as it goes.
pub trait Observer {
    /// What it wants to be told.
    fn watches(&self) -> ObservedEvents;

    /// A comparison is made. Every branch, bounds check and check for a zero divisor is one.
    fn comparison(&mut self, _site: Site, _comparison: Comparison, _operands: Operands) {}

    /// Like [`comparison`](Self::comparison), with its position and for pointers too.
    fn decide(&mut self, _decision: &Decision) {}

    /// The run is about to load `size` bytes of the input's memory.
    fn read_input(&mut self, _address: InputAddress, _size: u32) {}

    /// The run is about to call an external function.
    fn call_external(&mut self, _side: Side, _external: ExternalId) {}

    /// A statement is about to run, in the user's code or in the library's.
    fn statement(&mut self, _state: &State<'_>) {}

    /// The entry or the assumption is about to return, or the run ends in some other way. The
    /// state's block and index are those of the function's start.
    fn end(&mut self, _state: &State<'_>) {}
}

/// What an [`Observer`] is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObservedEvents {
    /// [`Observer::comparison`].
    Comparisons,
    /// [`Observer::decide`], [`Observer::read_input`] and [`Observer::call_external`].
    Decisions,
    /// [`Observer::statement`].
    Statements,
    /// [`Observer::statement`] and [`Observer::end`]. What the observer reads consumes no steps, so
    /// it cannot change where the run ends, and must limit its own work.
    Steps,
}

/// What a comparison compares.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Operands {
    /// Two integers, or the nearest that fit.
    Ints(i128, i128),
    /// Two floats.
    Floats(f64, f64),
}

/// A run that is stopped at an [`Op::Statement`](lockstep_ir::Op).
pub struct State<'a> {
    /// The version.
    pub side: Side,
    /// The function that is running.
    pub function: FunctionId,
    /// The statement's block.
    pub block: BlockId,
    /// Its position among the block's instructions.
    pub index: usize,
    /// Its source.
    pub location: Location,
    /// The number of calls below this one.
    pub depth: usize,
    /// What has been printed and called so far.
    pub trace: &'a [Event],
    pub(crate) frame: &'a [Value],
    pub(crate) reader: Reader<'a>,
}

impl State<'_> {
    /// A variable of the running function. One that is never read before it is assigned has no
    /// flag to tell, and shows as zero until then.
    pub fn variable(&self, id: VariableId) -> Observed {
        let variables = &self.reader.program.functions[self.function].variables;
        let is_unset = variables.iter().any(|(flag, variable)| {
            matches!(variable.role, Role::SetFlag(of) if of == id)
                && self.frame[flag.index()].is_zero()
        });
        let value = self.frame[id.index()];
        match &variables[id].role {
            _ if is_unset => Observed::Uninitialised,
            Role::Named { ty, .. } if ty.scalar().is_some() => self.reader.scalar(value, ty),
            _ => self.reader.untyped(value, variables[id].ty.into()),
        }
    }

    /// What a variable of the running function points at, as for a `T &x`.
    pub fn referent(&self, id: VariableId) -> Observed {
        match &self.reader.program.functions[self.function].variables[id].role {
            Role::Named { ty: Type::Pointer(target), .. } => {
                self.reader.read(self.frame[id.index()], target)
            }
            _ => Observed::Unknown,
        }
    }

    /// The objects that the input's pointers point at, each with its pointer's name and extent.
    pub fn input_objects(&self) -> impl Iterator<Item = (&str, Extent, Observed)> {
        let roots = self.reader.input_roots().iter();
        roots.map(|root| (&*root.name, root.extent, self.reader.root(root)))
    }

    /// A local of the running function that lives in memory.
    pub fn local(&self, id: LocalId) -> Observed {
        let function = &self.reader.program.functions[self.function];
        self.reader.read(self.frame[function.variables.len() + id.index()], &function.locals[id].ty)
    }

    /// A global.
    pub fn global(&self, id: GlobalId) -> Observed {
        self.reader.read(global_address(id), &self.reader.program.globals[id].ty)
    }
}
