//! The operations on standard input other than `scanf`, with glibc's results.

use lockstep_ir::{
    Comparison, Global, InputItem, InputQuery, IntOp, IntType, Op, OverflowBehavior, Scalar,
};

use super::cursor::{Cursor, LONG};
use crate::diagnostic::{LowerResult, unsupported_error};
use crate::term::Term;
use crate::translate::call::Site;
use crate::translate::{Lowerer, Use, Value};
use crate::types::UNSIGNED_CHAR;

pub(super) const EOF: i32 = -1;
pub(super) const INT: Scalar = Scalar::Int(IntType::INT);

impl Lowerer<'_, '_> {
    /// `values` are the arguments without the stream. Each may be used more than once.
    pub(super) fn lower_stream_operation(
        &mut self,
        mut values: Vec<Value>,
        site: Site<'_>,
    ) -> LowerResult<Value> {
        let operands: Vec<_> = values.iter().map(|value| value.term.clone()).collect();
        if site.name.starts_with("__") {
            return Ok(self.lower_input_primitive(site.name, &operands));
        }
        self.unit.input.usage.observes_space = true;
        self.unit.input.usage.inspects_offset |= matches!(site.name, "ungetc" | "feof");
        let function = match site.name {
            "fgets" => "__fgets_stdin",
            "gets" => "__gets_stdin",
            "fread" => "__fread_stdin",
            "getline" | "getdelim" => "__getdelim_stdin",
            _ => return self.lower_cursor_operation(&operands, site),
        };
        values.extend((site.name == "getline").then(|| Value::int(Term::int(b'\n'))));
        if !self.must_succeed(site) {
            return self.call_library(function, values, site);
        }
        let Value { term, ty } =
            self.call_library(function, values, Site { usage: Use::Value, ..site })?;
        let is_success = match site.name {
            "fgets" | "gets" => term.into_condition(Scalar::Pointer),
            "fread" => term.compare(Comparison::Equal, ty.carrier(), operands[2].clone()),
            _ => term.compare(Comparison::NotEqual, LONG, Term::int(EOF)),
        };
        self.code.emit(Op::Assume(is_success.expr));
        Ok(Value::void())
    }

    /// Whether the inputs on which the read at `site` fails are dropped.
    pub(super) fn must_succeed(&self, site: Site<'_>) -> bool {
        self.unit.input.drops_ignored_failures && site.usage == Use::Effect
    }

    /// The operations that access no memory of the caller.
    fn lower_cursor_operation(&mut self, operands: &[Term], site: Site<'_>) -> LowerResult<Value> {
        let cursor = self.load_stdin_cursor();
        let result = match site.name {
            "getchar" | "fgetc" => self.lower_getchar(&cursor, site),
            "ungetc" => self.lower_ungetc(&cursor, &operands[0]),
            "feof" => {
                let length = self.emit_length(&cursor);
                let flag = self.compare_offset(&cursor, Comparison::Greater, &length);
                return Ok(Value::int(self.code.spill(flag, INT)));
            }
            "ferror" => return Ok(Value::int(Term::int(0))),
            "clearerr" => {
                let position = self.emit_position(&cursor);
                self.store_input_state(Global::INPUT_OFFSET, position);
                return Ok(Value::void());
            }
            "fclose" => {
                self.store_input_state(Global::INPUT_SOURCE, Term::int(InputQuery::EMPTY_SOURCE));
                self.code.assign(cursor.offset, Term::int(0));
                Term::int(0)
            }
            name => {
                // What a seek does depends on its arguments, and on whether the stream is a pipe.
                let kind = Term::int(match name {
                    "rewind" => 0,
                    "fseek" => 1,
                    "ftell" => 2,
                    _ => return Err(unsupported_error(site.span, &format!("`{name}`"))),
                });
                let get_operand =
                    |index: usize| operands.get(index).cloned().unwrap_or(Term::int(0));
                let rest = [kind, get_operand(0), get_operand(1)];
                let source = self.emit_query_at(InputQuery::Seek, &cursor, &rest);
                self.store_input_state(Global::INPUT_SOURCE, source.clone());
                self.store_stdin_cursor(&cursor);
                return Ok(match name {
                    "rewind" => Value::void(),
                    "fseek" => {
                        Value::int(source.convert_integer(IntType::INT, OverflowBehavior::Wrap))
                    }
                    _ => Value::new(source, IntType::LONG),
                });
            }
        };
        self.store_stdin_cursor(&cursor);
        Ok(Value::int(result))
    }

    fn lower_getchar(&mut self, cursor: &Cursor, site: Site<'_>) -> Term {
        let byte = self.emit_query_at(InputQuery::Byte, cursor, &[]);
        let length = self.emit_length(cursor);
        let has_byte = self.compare_offset(cursor, Comparison::Less, &length);
        if self.must_succeed(site) {
            self.code.emit(Op::Assume(has_byte.expr));
            self.consume_byte(cursor);
            return byte;
        }
        let (success, failure) = (self.code.new_block(), self.code.new_block());
        self.code.branch(has_byte, success, failure);
        self.code.switch_to(success);
        self.consume_byte(cursor);
        self.code.switch_to(failure);
        self.code.assign(cursor.offset, length.arithmetic(IntOp::Add, Term::int(1)));
        self.code.join([(success, byte), (failure, Term::int(EOF))], INT)
    }

    /// Pushing back the byte that was just read only moves the offset, which a prover can follow.
    fn lower_ungetc(&mut self, cursor: &Cursor, character: &Term) -> Term {
        let [pushes, replaces, pushed, rejects] = [(); 4].map(|()| self.code.new_block());
        let is_eof = character.clone().compare(Comparison::Equal, INT, Term::int(EOF));
        self.code.branch(is_eof, rejects, pushes);
        self.code.switch_to(pushes);
        let byte = character.clone().convert_integer(UNSIGNED_CHAR, OverflowBehavior::Wrap);
        let position = self.emit_position(cursor);
        self.code.assign(cursor.offset, position.arithmetic(IntOp::Subtract, Term::int(1)));
        let previous = self.emit_query_at(InputQuery::Byte, cursor, &[]);
        self.code.branch(previous.compare(Comparison::Equal, INT, byte.clone()), pushed, replaces);
        self.code.switch_to(replaces);
        let source = self.emit_query_at(InputQuery::PushBack, cursor, std::slice::from_ref(&byte));
        self.store_input_state(Global::INPUT_SOURCE, source);
        self.code.fall_into(pushed);
        self.code.join([(pushed, byte), (rejects, Term::int(EOF))], INT)
    }

    /// The primitives that `library/input.c` is written in.
    fn lower_input_primitive(&mut self, name: &str, operands: &[Term]) -> Value {
        match (name, operands) {
            ("__consume_line", [limit, _]) => {
                let cursor = self.load_stdin_cursor();
                let size = self.emit_query_at(InputQuery::Size(InputItem::Line), &cursor, operands);
                let end = self.emit_query_at(InputQuery::End(InputItem::Line), &cursor, operands);
                self.store_input_state(Global::INPUT_OFFSET, end);
                Value::new(self.clamp_size(size, limit.clone()), IntType::SIZE)
            }
            ("__get_source_byte", [source, offset, index]) => {
                let offset = offset.clone().arithmetic(IntOp::Add, index.clone());
                let byte = self.emit_query(InputQuery::Byte, vec![source.clone(), offset]);
                Value::new(
                    byte.convert_integer(IntType::CHAR, OverflowBehavior::Wrap),
                    IntType::CHAR,
                )
            }
            ("__append_source_byte", _) => {
                Value::new(self.emit_query(InputQuery::Append, operands.to_vec()), IntType::LONG)
            }
            ("__get_input_source", _) => {
                Value::new(self.load_input_state(Global::INPUT_SOURCE), IntType::LONG)
            }
            _ => Value::new(self.load_input_state(Global::INPUT_OFFSET), IntType::LONG),
        }
    }
}
