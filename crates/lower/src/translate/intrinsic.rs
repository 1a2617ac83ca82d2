//! The library functions whose calls become IR on the spot, as `library/intrinsic.h` lists them.
//!
//! Calls nest as deep as the user writes them, so `#[inline(never)]` keeps the work that does not
//! recurse out of the stack frames that do.

use lockstep_ir::format::{self, Piece, Style};
use lockstep_ir::{
    Builtin, Callee, Comparison, Exit, ExternalKind, Fault, IntType, Object, Op, OverflowBehavior,
    Scalar, Stream, Unspecified,
};
use lockstep_syntax::Diagnostic;
use lockstep_syntax::ast::{Expr, ExprKind};

use super::call::Site;
use super::{Lowerer, Use, Value, library_global};
use crate::diagnostic::{LowerResult, error, unsupported_error};
use crate::order::{Access, Cell};
use crate::term::Term;
use crate::types::{Kind, Signature, Type, UNSIGNED_CHAR, UNSIGNED_INT};

impl Lowerer<'_, '_> {
    /// The site has the library's own name for the function, and the right number of arguments.
    pub(super) fn intrinsic(
        &mut self,
        site: Site<'_>,
        signature: &Signature,
    ) -> LowerResult<Value> {
        let (arguments, parameters) = (site.arguments, &signature.parameters[..]);
        let (stream, arguments, parameters) = match site.name {
            "assert" => return self.assert(site),
            "va_start" | "va_copy" | "va_end" => return self.set_argument_list(site),
            "vfprintf" => {
                let stream = self.stream(&arguments[0])?;
                let values = self.arguments(&arguments[1..], &parameters[1..], site.span)?;
                let name = if stream == Stream::Output { "vprintf" } else { "__vfprintf_stderr" };
                return self.call_library(name, values, site);
            }
            "assume" => return self.assume(&arguments[0]).map(|()| Value::void()),
            "fflush" => return self.flush(site, signature),
            "setbuf" | "setvbuf" => return self.set_buffering(site, signature),
            "fwrite" => (Some(self.stream(&arguments[3])?), &arguments[..3], &parameters[..3]),
            "printf" | "puts" | "putchar" => (Some(Stream::Output), arguments, parameters),
            "fprintf" => (Some(self.stream(&arguments[0])?), &arguments[1..], &parameters[1..]),
            "fputs" | "fputc" | "putc" => {
                (Some(self.stream(&arguments[1])?), &arguments[..1], &parameters[..1])
            }
            _ => (None, arguments, parameters),
        };
        let recasts = self.padding_casts;
        let values = self.arguments(arguments, parameters, site.span)?;
        // These move or clear whole structs, and show their bytes to nobody.
        if let ("memset" | "free" | "realloc", 1) | ("memcpy" | "memmove", 2) =
            (site.name, self.padding_casts - recasts)
        {
            self.padding_casts = recasts;
        }
        match stream {
            Some(stream) if site.name == "fwrite" => self.write_items(stream, values, site),
            Some(stream) => self.print(stream, values, site),
            None => self.apply_intrinsic(values, &signature.result, site),
        }
    }

    /// Lowers a call that needs only the values of its arguments.
    pub(super) fn apply_intrinsic(
        &mut self,
        values: Vec<Value>,
        result: &Type,
        site: Site<'_>,
    ) -> LowerResult<Value> {
        self.at(site.span, |this| this.perform(values, result, site))
    }

    #[inline(never)]
    fn assert(&mut self, site: Site<'_>) -> LowerResult<Value> {
        let (holds, fails) = (self.code.new_block(), self.code.new_block());
        self.branch(&site.arguments[0], holds, fails)?;
        self.code.switch_to(fails);
        self.at(site.span, |this| this.code.exit_then(Exit::Fault(Fault::Assertion), holds));
        Ok(Value::void())
    }

    /// Whether `site` calls the output function `name` on a stream that is not `stdout` or `stderr` by name.
    pub(super) fn prints_to_file(&self, name: &str, site: Site<'_>) -> bool {
        let stream = match name {
            "fprintf" | "vfprintf" => site.arguments.first(),
            "fputs" | "fputc" | "putc" | "fwrite" => site.arguments.last(),
            _ => None,
        };
        stream.is_some_and(|stream| self.stream(stream).is_err())
    }

    fn stream(&self, expr: &Expr) -> LowerResult<Stream> {
        match &expr.kind {
            ExprKind::Identifier(name) if self.lookup(name).is_some() => {}
            ExprKind::Identifier(name) if name == "stdout" => return Ok(Stream::Output),
            ExprKind::Identifier(name) if name == "stderr" => return Ok(Stream::Error),
            _ => {}
        }
        Err(unsupported_error(expr.span, "printing to anything but `stdout` or `stderr` by name"))
    }

    #[inline(never)]
    fn flush(&mut self, site: Site<'_>, signature: &Signature) -> LowerResult<Value> {
        let stream = &site.arguments[0];
        let flushes_output = match self.stream(stream) {
            Ok(stream) => stream == Stream::Output,
            Err(_) => {
                let values = self.arguments(site.arguments, &signature.parameters, site.span)?;
                // The only constant streams are null, which stands for all, and `stdin`.
                if !values[0].term.is_constant() {
                    return Ok(self.invoke_library(signature, values, site));
                }
                values[0].term.expr == Term::null().expr
            }
        };
        if flushes_output {
            let void = Kind::Void.into();
            self.invoke(Callee::Builtin(Builtin::Flush), Vec::new(), &void, site);
            // The order of a flush and a `write` decides the order of their text.
            if self.unit.context.has_system_call {
                let id =
                    self.declare_special("__flush_stdout", ExternalKind::Unmodelled, &void, &[]);
                self.invoke(Callee::External(id), Vec::new(), &void, site);
            }
        }
        Ok(Value::int(Term::int(0)))
    }

    /// Buffering decides only what `_exit` discards.
    #[inline(never)]
    fn set_buffering(&mut self, site: Site<'_>, signature: &Signature) -> LowerResult<Value> {
        let values = self.arguments(&site.arguments[1..], &signature.parameters[1..], site.span)?;
        let is_mode = |mode: &Value| {
            mode.term.as_int().is_some_and(|mode| matches!(u8::try_from(mode), Ok(0..=2)))
        };
        if self.stream(&site.arguments[0]).is_err()
            || values[0].term.expr != Term::null().expr
            || !values.get(1).is_none_or(is_mode)
        {
            let construct = format!(
                "`{}` with a buffer, a variable mode, or a stream other than `stdout` or `stderr`",
                site.name
            );
            return Err(unsupported_error(site.span, &construct));
        }
        if self.unit.context.has_system_call {
            let construct = format!("`{}` in a file that makes a system call", site.name);
            return Err(unsupported_error(site.span, &construct));
        }
        values.into_iter().for_each(|value| self.code.discard(value.term));
        self.unit.usage.sets_buffering = true;
        Ok(Value::new(Term::int(0), signature.result.clone()))
    }

    /// `fwrite`, whose arguments but for the stream are `values`.
    #[inline(never)]
    fn write_items(
        &mut self,
        stream: Stream,
        mut values: Vec<Value>,
        site: Site<'_>,
    ) -> LowerResult<Value> {
        let get_count = |value: &Value| usize::try_from(value.term.as_int()?).ok();
        let length = get_count(&values[1])
            .zip(get_count(&values[2]))
            .and_then(|(size, count)| size.checked_mul(count));
        let text = self.unit.text_at(&values[0].term).map(format::until_zero);
        let Some(text) = text
            .zip(length)
            .and_then(|(text, length)| text.get(..length))
            .filter(|text| !text.is_empty())
        else {
            let helper =
                if stream == Stream::Output { "__fwrite_stdout" } else { "__fwrite_stderr" };
            return self.call_library(helper, values, site);
        };
        let text = text.to_vec();
        let text = Value::new(self.unit.literal(&text), values[0].ty.clone());
        self.print(stream, vec![text], Site { name: "fputs", usage: Use::Effect, ..site })?;
        Ok(values.remove(2))
    }

    /// The results are glibc's.
    #[inline(never)]
    fn print(
        &mut self,
        stream: Stream,
        mut values: Vec<Value>,
        site: Site<'_>,
    ) -> LowerResult<Value> {
        let (format, result): (&[u8], _) = match site.name {
            "puts" => (b"%s\n", None),
            "fputs" => (b"%s", Some(Term::int(1))),
            "putchar" | "fputc" | "putc" => {
                if site.usage == Use::Value {
                    let ty = values[0].ty.carrier();
                    values[0].term = self.code.repeatable(values[0].term.clone(), ty);
                }
                (
                    b"%c",
                    Some(
                        values[0]
                            .term
                            .clone()
                            .convert_integer(UNSIGNED_CHAR, OverflowBehavior::Wrap),
                    ),
                )
            }
            _ => (b"", None),
        };
        if format.is_empty() {
            self.check_format(&mut values, site)?;
        } else {
            let text = Type::from(IntType::CHAR).into_const().pointer_to();
            values.insert(0, Value::new(self.unit.literal(format), text));
        }
        let callee = Callee::Builtin(Builtin::Print(stream));
        let usage = if result.is_some() { Use::Effect } else { site.usage };
        let count = self.invoke(callee, values, &IntType::INT.into(), Site { usage, ..site });
        Ok(result.filter(|_| site.usage == Use::Value).map_or(count, Value::int))
    }

    /// Refuses what formatting cannot be said to do. `values` starts with the format.
    fn check_format(&mut self, values: &mut [Value], site: Site<'_>) -> LowerResult<()> {
        if let Some(value) = values.iter().find(|value| {
            value.ty.scalar().is_none_or(|ty| ty.size() > 8) || value.ty.is_function_pointer()
        }) {
            let found = self.quote(&value.ty);
            return Err(error(site.span, format!("`{}` cannot print {found}", site.name)));
        }
        let text =
            self.unit.text_at(&values[0].term).map(|bytes| format::until_zero(bytes).to_vec());
        if text.as_deref().is_some_and(format::stores_count) {
            return Err(unsupported_error(site.span, "`%n` in a format"));
        }
        let Some(pieces) = text.as_deref().and_then(format::parse) else {
            // Any conversion may be a `%ld`, and one that reads an `int` gets it back.
            values.iter_mut().for_each(|value| _ = self.pass_as_long(value));
            return Ok(());
        };
        let mut position = 0;
        for piece in pieces {
            let Piece::Conversion(conversion) = piece else { continue };
            position += conversion.arity();
            if let Style::Int(IntType { bits: 64, .. }, _) = conversion.style
                && values.get_mut(position).is_some_and(|value| self.pass_as_long(value))
            {
                let warning =
                    Diagnostic::warning(site.span, "this format prints an `int` as a `long`");
                self.warnings.push(
                    warning.with_help("a negative one comes out as gcc has it: 2^32 too large"),
                );
            }
        }
        Ok(())
    }

    /// gcc passes an `int` in the low half of a register, and `%ld` reads all of it. Says whether
    /// the value is such an `int`.
    fn pass_as_long(&self, value: &mut Value) -> bool {
        let is_int =
            matches!(value.ty.kind, Kind::Int(IntType::INT)) && !self.unit.program.unbounded;
        if is_int {
            *value = self.convert(value.clone(), &UNSIGNED_INT.into());
        }
        is_int
    }

    #[inline(never)]
    fn perform(
        &mut self,
        mut values: Vec<Value>,
        result: &Type,
        site: Site<'_>,
    ) -> LowerResult<Value> {
        let builtin = match (site.name, &result.kind) {
            ("sprintf" | "snprintf", _) => {
                // No text is longer than this, since its length is returned as an `int`.
                if site.name == "sprintf" {
                    values.insert(1, Value::new(Term::int(1_u32 << 31), IntType::SIZE));
                }
                self.check_format(&mut values[2..], site)?;
                return self.format_disjoint(values, site);
            }
            ("malloc", _) => Builtin::Allocate,
            ("realloc", _) => Builtin::Reallocate,
            ("free", _) => Builtin::Free,
            ("frexp" | "frexpf", Kind::Float(ty)) => Builtin::Frexp(*ty),
            ("ldexp" | "ldexpf", Kind::Float(ty)) => return self.call_ldexp(*ty, values, site),
            _ => {
                let terms = values.into_iter().map(|value| value.term).collect();
                return Ok(Value::new(self.expand(terms, result.carrier(), site)?, result.clone()));
            }
        };
        Ok(self.invoke(Callee::Builtin(builtin), values, result, site))
    }

    /// The functions that need no call at all.
    fn expand(&mut self, operands: Vec<Term>, result: Scalar, site: Site<'_>) -> LowerResult<Term> {
        let mut operands = operands.into_iter();
        let [first, second, third, fourth] =
            std::array::from_fn(|_| operands.next().unwrap_or(Term::int(0)));
        let exit = match (site.name, result) {
            ("exit", _) => Exit::Terminate(first.expr),
            ("_exit", _) => Exit::Terminate(self.discard_output(first, site).expr),
            ("__builtin_unreachable", _) => Exit::Fault(Fault::Unreachable),
            ("__check_disjoint", _) => {
                self.check_disjoint((first, second), (third, fourth));
                return Ok(Term::int(0));
            }
            ("__set_errno", _) => {
                self.unit.usage.may_fail_allocation = true;
                if self.unit.context.sets_errno {
                    let errno = Object::Global(library_global(self.unit, "errno"));
                    self.write_memory(Term::address(errno), Value::int(first), 4);
                }
                return Ok(Term::int(0));
            }
            ("abort" | "__builtin_trap", _) => Exit::Fault(Fault::Abort),
            ("memcpy" | "memmove" | "memset", _) => {
                return Ok(self.write_bytes(first, second, third, site));
            }
            ("__builtin_expect", _) => {
                self.code.discard(second);
                return Ok(first);
            }
            ("abs" | "labs" | "llabs", Scalar::Int(ty)) => return Ok(self.absolute(first, ty)),
            ("__builtin_inf" | "__builtin_inff", Scalar::Float(ty)) => {
                return Ok(Term::float(ty, f64::INFINITY));
            }
            ("nan" | "nanf", Scalar::Float(ty)) => {
                self.code.discard(first);
                return Ok(Term::float(ty, f64::NAN));
            }
            _ => return self.classify_float(first, site),
        };
        self.code.exit(exit);
        Ok(Term::int(0))
    }

    /// Discards what `stdout` has buffered, after evaluating `status`, which it gives back.
    fn discard_output(&mut self, status: Term, site: Site<'_>) -> Term {
        let status = self.code.repeatable(status, Scalar::Int(IntType::INT));
        self.unit.usage.discards_output = true;
        self.require(Term::int(!self.unit.context.has_unknown_buffering), Unspecified::Buffering);
        self.invoke(Callee::Builtin(Builtin::DiscardOutput), Vec::new(), &Kind::Void.into(), site);
        status
    }

    fn write_bytes(
        &mut self,
        mut to: Term,
        mut source: Term,
        mut size: Term,
        site: Site<'_>,
    ) -> Term {
        if let Some(cell) = Cell::from_address(&to.expr, None) {
            self.accesses.note(Access::Write(cell));
        }
        if let Some(cell) = Cell::from_address(&source.expr, None).filter(|_| site.name != "memset")
        {
            self.accesses.note(Access::Read(cell));
        }
        // glibc declares both pointers `nonnull`, which holds for a size of zero too.
        if size.may_be(0) {
            let pointer = |term| Value::new(term, Type::from(Kind::Void).pointer_to());
            let second = if site.name == "memset" { Value::int(source) } else { pointer(source) };
            let mut values = [pointer(to), second, Value::new(size, IntType::SIZE)];
            self.check_nonnull(&mut values, &[0, 1]);
            [to, source, size] = values.map(|value| value.term);
        }
        if site.name == "memcpy"
            && !to.clone().test_in_range(source.clone(), size.clone()).is_constant()
        {
            to = self.code.repeatable(to, Scalar::Pointer);
            source = self.code.repeatable(source, Scalar::Pointer);
            size = self.code.repeatable(size, Scalar::Int(IntType::SIZE));
            self.check_disjoint((to.clone(), size.clone()), (source.clone(), size.clone()));
        }
        let mut result = Term::null();
        if site.usage == Use::Value {
            to = self.code.repeatable(to, Scalar::Pointer);
            result = to.clone();
        }
        let (to, size) = (to.expr, size.expr);
        self.code.emit(match site.name {
            "memset" => Op::Fill {
                to,
                byte: source.convert_integer(UNSIGNED_CHAR, OverflowBehavior::Wrap).expr,
                size,
            },
            _ => Op::Copy { to, from: source.expr, size },
        });
        result
    }

    fn absolute(&mut self, value: Term, ty: IntType) -> Term {
        let scalar = Scalar::Int(ty);
        let value = self.code.repeatable(value, scalar);
        let is_negative = value.clone().compare(Comparison::Less, scalar, Term::int(0));
        let negated = self.convert_result(value.clone().negated(), ty);
        if let Some(known) = is_negative.as_int() {
            return if known.is_zero() { value } else { negated };
        }
        let (yes, no) = (self.code.new_block(), self.code.new_block());
        self.code.branch(is_negative, yes, no);
        self.code.join([(yes, negated), (no, value)], scalar)
    }
}
