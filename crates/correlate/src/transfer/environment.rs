//! The trace as one term, and the strings that are printed or formatted.

use lockstep_ir::format::Conversion;
use lockstep_ir::{Access, External, Scalar, Stream};
use lockstep_semantics::{Argument, Environment};
use lockstep_substate::{FunctionKey, Kind, Term};

use super::calls::CallFootprint;
use super::pointers::Target;
use super::{Step, Stop};
use crate::layout::Numbered;
use crate::product::ExitKind;

impl Environment for Step<'_, '_, '_, '_> {
    fn get_trace(&self) -> Term {
        self.state[self.layout.trace(self.side)]
    }

    fn set_trace(&mut self, trace: Term) {
        self.state[self.layout.trace(self.side)] = trace;
    }

    fn get_constant_string(&mut self, target: Target, offset: Term) -> Option<Vec<u8>> {
        let Numbered::Literal(text) = self.layout.object_at(self.terms, target.base)? else {
            return None;
        };
        let text = text.get(usize::try_from(self.terms.constant(offset)?).ok()?..)?;
        Some(text[..text.iter().position(|&byte| byte == 0)?].to_vec())
    }

    fn append_long_text(&mut self, stream: Stream, trace: Term, text: &[u8]) -> Term {
        let part = self.apply_uninterpreted(FunctionKey::Text(text.into()), Kind::Other, &[trace]);
        self.append_part(stream, trace, part)
    }

    fn append_string(
        &mut self,
        (stream, conversion): (Stream, Conversion),
        operands: &[Term],
        target: Target,
        offset: Term,
    ) -> Result<Term, Stop> {
        let mut accessed =
            CallFootprint { operands: operands[1..].to_vec(), ..CallFootprint::default() };
        self.add_target(&mut accessed, target, Access::Read);
        let part = self.apply_uninterpreted(
            FunctionKey::Conversion(conversion),
            Kind::Other,
            &accessed.operands,
        );
        if self.get_constant_string(target, offset).is_none() {
            self.end_if("faults", part, ExitKind::Faults)?;
        }
        Ok(self.append_part(stream, operands[0], part))
    }

    fn append_unknown_format(
        &mut self,
        stream: Stream,
        trace: Term,
        arguments: &[Argument<Term>],
    ) -> Result<Term, Stop> {
        let mut accessed = CallFootprint::default();
        for &argument in arguments {
            self.add_argument(&mut accessed, argument, Access::Read)?;
        }
        let part = self.apply_uninterpreted("format", Kind::Other, &accessed.operands);
        self.end_if("faults", part, ExitKind::Faults)?;
        Ok(self.append_part(stream, trace, part))
    }

    fn store_text(&mut self, buffer: Term, capacity: Term, text: Term) -> Result<(), Stop> {
        let mut accessed =
            CallFootprint { operands: vec![capacity, text], ..CallFootprint::default() };
        self.add_argument(
            &mut accessed,
            Argument { value: buffer, ty: Scalar::Pointer },
            Access::Write,
        )?;
        let call = self.apply_uninterpreted("snprintf", Kind::Other, &accessed.operands);
        self.end_if("faults", call, ExitKind::Faults)?;
        self.write_results(call, &accessed, false);
        Ok(())
    }

    fn call_external(
        &mut self,
        external: &External,
        arguments: &[Argument<Term>],
    ) -> Result<Term, Stop> {
        self.apply_external(external, arguments)
    }

    fn get_external_result(&mut self, _: &External, call: Term, ty: Scalar) -> Term {
        self.get_result(call, ty)
    }
}
