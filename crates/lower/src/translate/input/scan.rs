//! `scanf` and `sscanf` with a literal format, as straight-line code with one exit for each way in
//! which a directive can fail.

use lockstep_ir::format::until_zero;
use lockstep_ir::scan_format::{Destination, Directive, parse_directives};
use lockstep_ir::{
    BlockId, Comparison, Exit, InputItem, InputQuery, IntOp, IntType, Op, OverflowBehavior, Scalar,
    VariableId,
};
use lockstep_syntax::Diagnostic;

use super::cursor::Cursor;
use super::stream::{EOF, INT};
use super::targets::{TargetVariables, is_assignable};
use crate::diagnostic::{LowerResult, error, format_count, unsupported_error};
use crate::order::{Access, Cell};
use crate::term::Term;
use crate::translate::call::Site;
use crate::translate::{Lowerer, Use, Value};
use crate::types::{Kind, Type};

/// Where a directive stores, and the type of the cell that it writes.
enum Target {
    Variable(VariableId, Scalar),
    Memory(Term, Scalar),
}

/// One call that is being lowered.
struct Scan<'t> {
    site: Site<'t>,
    cursor: Cursor,
    /// The temporary for the call's result, if that is used.
    result: Option<VariableId>,
    /// The block after the call.
    exit: BlockId,
    /// The number of items that the directives so far assign.
    assigned_count: i32,
    /// While fewer items than this are assigned, a failure drops the input.
    required_count: i32,
    /// The [saved `errno`](super::errno), if the pair models that.
    saved_errno: Option<VariableId>,
}

impl Lowerer<'_, '_> {
    /// `values` are the evaluated arguments without the stream.
    pub(super) fn lower_scan(
        &mut self,
        mut values: Vec<Value>,
        variables: &TargetVariables,
        site: Site<'_>,
    ) -> LowerResult<Value> {
        let string = (site.name == "sscanf").then(|| values.remove(0));
        let mut directives = self.parse_format(&values.remove(0), site)?;
        let has_trailing_space = directives.last() == Some(&Directive::Space);
        let mut targets = self.resolve_targets(&directives, values, variables, site)?.into_iter();
        let has_count = directives.iter().any(|directive| matches!(directive, Directive::Count(_)));
        let is_stdin = string.is_none();
        let cursor = if let Some(string) = string {
            let values =
                vec![Value::new(Term::int(InputQuery::EMPTY_SOURCE), IntType::LONG), string];
            let call = Site { usage: Use::Value, ..site };
            let source = self.call_library("__append_source_string", values, call)?;
            self.create_cursor(source.term, Term::int(0))
        } else {
            let is_in_main = self.function == self.unit.defined.get("main").copied();
            let input = &mut self.unit.input;
            input.usage.observes_space |=
                has_count || directives.first() != Some(&Directive::Space);
            if is_in_main && has_trailing_space {
                input.usage.has_trailing_space = true;
                directives.pop_if(|_| input.model.omits_trailing_space);
            }
            self.load_stdin_cursor()
        };
        let start = has_count.then(|| self.emit_position(&cursor));
        let is_assigning =
            |directive: &&Directive| matches!(directive, Directive::Read(_, Some(_)));
        let item_count = directives.iter().filter(is_assigning).count() as i32;
        let mut scan = Scan {
            site,
            cursor,
            result: (site.usage == Use::Value).then(|| self.code.new_temporary(INT)),
            exit: self.code.new_block(),
            assigned_count: 0,
            required_count: if is_stdin && self.must_succeed(site) { item_count } else { 0 },
            saved_errno: self.save_errno(),
        };
        for (index, &directive) in directives.iter().enumerate() {
            let target = directive.get_destination().and_then(|_| targets.next());
            match directive {
                Directive::Space => {
                    let distance = self.emit_query_at(InputQuery::Space, &scan.cursor, &[]);
                    let is_before_conversion = matches!(
                        directives.get(index + 1),
                        Some(Directive::Read(..) | Directive::Count(_))
                    );
                    if let Some(saved) = scan.saved_errno.filter(|_| is_before_conversion) {
                        let is_count = |earlier: &Directive| matches!(earlier, Directive::Count(_));
                        let is_first_read = directives[..index].iter().all(is_count);
                        self.clear_saved_errno(saved, &scan.cursor, &distance, is_first_read);
                    }
                    self.advance_cursor(&scan.cursor, distance);
                }
                Directive::Literal(item) => self.lower_read(&scan, item, None)?,
                Directive::Read(item, destination) => {
                    self.lower_read(&scan, item, destination.zip(target))?;
                    scan.assigned_count += i32::from(destination.is_some());
                }
                Directive::Count(_) => {
                    if let Some((target, start)) = target.zip(start.clone()) {
                        let count =
                            self.emit_position(&scan.cursor).arithmetic(IntOp::Subtract, start);
                        self.assign_target(target, count);
                    }
                }
            }
        }
        self.restore_errno(scan.saved_errno.filter(|_| has_trailing_space));
        self.exit_scan(&scan, scan.assigned_count);
        self.code.switch_to(scan.exit);
        if is_stdin {
            self.store_stdin_cursor(&scan.cursor);
        }
        Ok(scan.result.map_or_else(Value::void, |result| Value::int(self.code.read(result))))
    }

    fn parse_format(&self, format: &Value, site: Site<'_>) -> LowerResult<Vec<Directive>> {
        let Some(text) = self.unit.text_at(&format.term) else {
            let construct = format!("`{}` with a format that is not a string literal", site.name);
            return Err(unsupported_error(site.span, &construct));
        };
        parse_directives(until_zero(text)).map_err(|specification| {
            let specification = String::from_utf8_lossy(specification);
            unsupported_error(site.span, &format!("`{specification}` in a `{}` format", site.name))
        })
    }

    /// One target for each directive that takes an argument. `values` are the arguments after the
    /// format that are not among `variables`.
    fn resolve_targets(
        &mut self,
        directives: &[Directive],
        values: Vec<Value>,
        variables: &TargetVariables,
        site: Site<'_>,
    ) -> LowerResult<Vec<Target>> {
        let destinations: Vec<_> =
            directives.iter().filter_map(|directive| directive.get_destination()).collect();
        let first = if site.name == "scanf" { 1 } else { 2 };
        let given = site.arguments.len() - first;
        if given < destinations.len() {
            let expected = format_count(destinations.len(), "pointer");
            return Err(error(
                site.span,
                format!("this format needs {expected}, but is given {given}"),
            ));
        }
        let (mut values, mut targets) = (values.into_iter(), Vec::new());
        for (index, destination) in (first..).zip(destinations) {
            if let Some((id, ty)) = &variables[index] {
                targets.push(Target::Variable(*id, ty.carrier()));
                continue;
            }
            let Value { term, ty } = values.next().unwrap_or_else(Value::void);
            let span = site.arguments[index].span;
            let Some(mut declared) = ty.target() else {
                let message =
                    format!("`{}` needs a pointer, but this is {}", site.name, self.quote(&ty));
                let help = "to read into a variable, pass its address with `&`";
                return Err(Diagnostic::error(span, message).with_help(help).into());
            };
            while let Kind::Array(element, _) = &declared.kind {
                declared = element;
            }
            let stored = match destination {
                Destination::Scalar(ty) => ty,
                Destination::Characters | Destination::String => Scalar::Int(IntType::CHAR),
            };
            let assignable = declared.scalar().filter(|&declared| is_assignable(stored, declared));
            if assignable.is_none() && !declared.is_void() {
                let stored = Type::from(match stored {
                    Scalar::Int(ty) => Kind::Int(ty),
                    Scalar::Float(ty) => Kind::Float(ty),
                    Scalar::Pointer => Kind::Void,
                });
                let (stored, declared) = (self.quote(&stored), self.quote(declared));
                let message = format!("the format stores {stored}, but this points at {declared}");
                self.warnings.push(Diagnostic::warning(span, message));
            }
            targets.push(Target::Memory(term, assignable.unwrap_or(stored)));
        }
        Ok(targets)
    }

    fn lower_read(
        &mut self,
        scan: &Scan<'_>,
        item: InputItem,
        target: Option<(Destination, Target)>,
    ) -> LowerResult<()> {
        let cursor = &scan.cursor;
        // A single byte is read as `getchar` reads it, so that the two give the same terms.
        let query = if item == InputItem::BYTE { InputQuery::Byte } else { InputQuery::Size(item) };
        let answer = self.emit_query_at(query, cursor, &[]);
        let length = self.emit_length(cursor);
        let has_byte = self.compare_offset(cursor, Comparison::Less, &length);
        self.restore_errno(scan.saved_errno);
        let status = if scan.assigned_count == 0 { EOF } else { scan.assigned_count };
        self.exit_scan_unless(scan, has_byte, length.arithmetic(IntOp::Add, Term::int(1)), status);
        if item == InputItem::BYTE {
            match target {
                Some((Destination::Scalar(_), target)) => self.assign_target(target, answer),
                Some((_, target)) => self.copy_item(scan, target, Term::int(1), true)?,
                None => {}
            }
            self.consume_byte(cursor);
            return Ok(());
        }
        let end = self.emit_query_at(InputQuery::End(item), cursor, &[]);
        let is_match = answer.clone().into_condition(query.get_result_type());
        self.exit_scan_unless(scan, is_match, end.clone(), scan.assigned_count);
        match target {
            Some((Destination::Scalar(ty), target)) => {
                let value = self.emit_query_at(InputQuery::Value(item, ty), cursor, &[]);
                if let Some(saved) = scan.saved_errno {
                    self.set_conversion_errno(saved, cursor, InputQuery::Errno(item, ty), &end);
                }
                self.assign_target(target, value);
            }
            Some((destination, target)) => {
                let size = match item.get_width() {
                    Some(width) => self.clamp_size(answer, Term::int(width)),
                    None => answer,
                };
                self.copy_item(scan, target, size, destination == Destination::String)?;
            }
            None => {}
        }
        self.code.assign(cursor.offset, end);
        Ok(())
    }

    /// Copies `size` bytes from the cursor to `target`.
    fn copy_item(
        &mut self,
        scan: &Scan<'_>,
        target: Target,
        size: Term,
        is_terminated: bool,
    ) -> LowerResult<()> {
        let Target::Memory(address, ty) = target else { return Ok(()) };
        let values = vec![
            Value::new(address.clone(), Type::from(IntType::CHAR).pointer_to()),
            Value::new(scan.cursor.source.clone(), IntType::LONG),
            Value::new(self.code.read(scan.cursor.offset), IntType::LONG),
            Value::new(size.clone(), IntType::SIZE),
        ];
        self.call_library("__copy_source_bytes", values, Site { usage: Use::Effect, ..scan.site })?;
        if is_terminated {
            self.store_scalar(ty, address.offset(size), Term::int(0));
        }
        Ok(())
    }

    fn assign_target(&mut self, target: Target, value: Term) {
        let (Target::Variable(_, ty) | Target::Memory(_, ty)) = target;
        let value = match ty {
            Scalar::Int(ty) => value.convert_integer(ty, OverflowBehavior::Wrap),
            _ => value,
        };
        match target {
            Target::Variable(variable, _) => {
                self.accesses.note(Access::Write(Cell::from_variable(variable)));
                self.code.assign(variable, value);
            }
            Target::Memory(address, _) => self.store_scalar(ty, address, value),
        }
    }

    /// Unless `condition` holds, the call ends at `offset` with the result `status`.
    fn exit_scan_unless(&mut self, scan: &Scan<'_>, condition: Term, offset: Term, status: i32) {
        if scan.assigned_count < scan.required_count {
            return self.code.emit(Op::Assume(condition.expr));
        }
        let (success, failure) = (self.code.new_block(), self.code.new_block());
        self.code.branch(condition, success, failure);
        self.code.switch_to(failure);
        self.code.assign(scan.cursor.offset, offset);
        self.exit_scan(scan, status);
        self.code.switch_to(success);
    }

    fn exit_scan(&mut self, scan: &Scan<'_>, status: i32) {
        if let Some(result) = scan.result {
            self.code.assign(result, Term::int(status));
        }
        self.code.exit(Exit::Jump(scan.exit));
    }
}
