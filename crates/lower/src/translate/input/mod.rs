//! The calls of the functions in `library/input.h`, dispatched by their stream.
//!
//! A read of standard input becomes [`InputQuery`] calls on two hidden
//! globals. A read of any other stream is a call of a library external.

mod cursor;
mod errno;
mod model;
mod scan;
mod stream;
mod targets;

use std::rc::Rc;

use lockstep_ir::{Expr as IrExpr, Global, InputQuery, IntType, Object, Scalar};

pub(crate) use self::model::{InputModel, InputState};
pub(super) use self::targets::ScanTargets;
use super::call::Site;
use super::{Lowerer, Use, Value};
use crate::diagnostic::{LowerResult, unsupported_error};
use crate::term::Term;
use crate::types::Signature;

impl Lowerer<'_, '_> {
    /// `site` has the library's own name for the function, and the right number of arguments.
    pub(super) fn lower_input_call(
        &mut self,
        site: Site<'_>,
        signature: &Rc<Signature>,
    ) -> LowerResult<Value> {
        let name = match site.name {
            "getc" | "getc_unlocked" => "fgetc",
            "getchar_unlocked" => "getchar",
            name => name,
        };
        let site = Site { name, ..site };
        let (operands, variables) = self.split_scan_arguments(site);
        let values = self.arguments(&operands, &signature.parameters, site.span)?;
        self.at(site.span, |this| {
            let mut values = values;
            for value in &mut values {
                value.term = this.code.spill(value.term.clone(), value.ty.carrier());
            }
            let lower_for_stdin = |this: &mut Self, values: Vec<Value>| match name {
                "scanf" | "fscanf" | "sscanf" => this.lower_scan(values, &variables, site),
                _ => this.lower_stream_operation(values, site),
            };
            let stream_index = match name {
                "getchar" | "gets" | "scanf" | "sscanf" => return lower_for_stdin(this, values),
                _ if name.starts_with("__") => return lower_for_stdin(this, values),
                "fscanf" | "fseek" => 0,
                _ => values.len() - 1,
            };
            let mut other_values = values.clone();
            let stream = other_values.remove(stream_index).term;
            if this.is_stdin(&stream) {
                return lower_for_stdin(this, other_values);
            }
            this.unit.input.usage.has_unknown_stream = true;
            if !this.unit.input.model.compares_streams {
                return this.call_stream_external(values, signature, site);
            }
            let (on_stdin, on_other) = (this.code.new_block(), this.code.new_block());
            let is_stdin = stream.same_pointer(this.standard_input().term);
            this.code.branch(is_stdin, on_stdin, on_other);
            this.code.switch_to(on_stdin);
            let first = lower_for_stdin(this, other_values)?;
            let on_stdin = this.code.switch_to(on_other);
            let second = this.call_stream_external(values, signature, site)?;
            if site.usage == Use::Effect || signature.result.is_void() {
                let on_other = this.code.switch_to(on_stdin);
                let end = this.code.new_block();
                this.code.fall_into(end);
                this.code.switch_to(on_other);
                this.code.fall_into(end);
                return Ok(Value::void());
            }
            let arms = [(on_stdin, first.term), (this.code.suspend(), second.term)];
            let result = this.code.join(arms, signature.result.carrier());
            Ok(Value::new(result, signature.result.clone()))
        })
    }

    fn is_stdin(&self, stream: &Term) -> bool {
        matches!(stream.expr, IrExpr::Address(Object::Global(id))
            if self.unit.library_globals.contains(&id)
                && self.unit.program.globals[id].name == Global::STANDARD_INPUT)
    }

    /// Calls the library external for a stream other than standard input.
    fn call_stream_external(
        &mut self,
        values: Vec<Value>,
        signature: &Rc<Signature>,
        site: Site<'_>,
    ) -> LowerResult<Value> {
        if let "getline" | "getdelim" = site.name {
            let construct = format!("`{}` on a stream other than `stdin`", site.name);
            return Err(unsupported_error(site.span, &construct));
        } else if site.name == "ungetc" {
            // The results of later reads would ignore the byte, so no witness may get past here.
            self.emit_query(InputQuery::Seek, vec![Term::int(InputQuery::EMPTY_SOURCE)]);
        }
        if site.name != "fgets" {
            return self.call_library_external(signature, values, site);
        }
        // `fgets` returns its buffer or null, so the external function only says which.
        let test = Signature { result: IntType::BOOL.into(), ..Signature::clone(signature) };
        let buffer = values[0].term.clone();
        let is_success = self.call_library_external(&test, values, site)?;
        if site.usage != Use::Value {
            return Ok(is_success);
        }
        let (yes, no) = (self.code.new_block(), self.code.new_block());
        self.code.branch(is_success.term, yes, no);
        let result = self.code.join([(yes, buffer), (no, Term::null())], Scalar::Pointer);
        Ok(Value::new(result, signature.result.clone()))
    }
}
