//! The external functions that stand for a construct of the language, by their [`ExternalKind`].

use lockstep_ir::{ExternalId, ExternalKind};

use crate::code::Kind;
use crate::execution::Execution;
use crate::value::Value;
use crate::{Event, ExitKind, Observed};

/// The distance between the addresses that a run gives to two objects, as a power of two.
const OBJECT_SPACING_BITS: u32 = 28;

impl Execution<'_, '_, '_> {
    /// Calls any function that the program does not define.
    pub(crate) fn dispatch_external(
        &mut self,
        id: ExternalId,
        arguments: &[(Value, Kind)],
    ) -> Result<Value, ExitKind> {
        let external = &self.version.program.externals[id];
        match external.kind {
            ExternalKind::Named if external.is_library => self.call_library(id, arguments),
            ExternalKind::Named | ExternalKind::ByValue { .. } => self.call_external(id, arguments),
            ExternalKind::Indirect => {
                self.check_indirect_callee(&external.name, arguments[0].0.word() as u64)?;
                self.call_external(id, arguments)
            }
            ExternalKind::Unmodelled => {
                self.forbid_witness().and_then(|()| self.call_external(id, arguments))
            }
            ExternalKind::VolatileAccess => self.trace_volatile_access(id, arguments),
            ExternalKind::Address => self.choose_address(arguments[0].0),
            ExternalKind::Opaque => {
                Err(ExitKind::Unsupported("it calls an unchanged function that cannot be read"))
            }
        }
    }

    /// Fails unless `address` can be a function outside the file with the type that `name` stands for.
    fn check_indirect_callee(&mut self, name: &str, address: u64) -> Result<(), ExitKind> {
        let first_name =
            self.environment.indirect_callees.entry(address).or_insert_with(|| name.to_owned());
        if first_name != name || self.version.program.get_addressed_function(address).is_some() {
            return Err(ExitKind::Unsupported(
                "it calls a function through a pointer of another type",
            ));
        }
        Ok(())
    }

    fn trace_volatile_access(
        &mut self,
        id: ExternalId,
        arguments: &[(Value, Kind)],
    ) -> Result<Value, ExitKind> {
        let external = &self.version.program.externals[id];
        let reader = self.machine.reader(self.version);
        let [address, value] =
            [0, 1].map(|index| reader.scalar(arguments[index].0, &external.parameters[index].0));
        // An object with no name in both versions is not told apart by what it holds.
        let address =
            if matches!(address, Observed::Address(_)) { address } else { Observed::Unknown };
        self.machine.memory.work += reader.work();
        self.grow_trace(256)?;
        // A device could give a read another value, so runs alone prove nothing.
        self.run.is_inexact = true;
        let event = Event::Call(external.name.clone(), vec![address, value], Default::default());
        self.run.trace.push(event);
        Ok(arguments[1].0)
    }

    /// One of the numbers that `pointer` may convert to. Only that of null is certain.
    fn choose_address(&mut self, pointer: Value) -> Result<Value, ExitKind> {
        if !pointer.is_zero() {
            self.forbid_witness()?;
        }
        let base = (pointer.object().slot() as u64) << OBJECT_SPACING_BITS;
        Ok(Value::from_unsigned(base.wrapping_add_signed(pointer.word())))
    }
}
