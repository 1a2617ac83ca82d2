//! Statements (C11 6.8). Loops keep their natural shape: the condition at the head, tested once.

use std::rc::Rc;

use lockstep_ir::{BlockId, Exit, Origin};
use lockstep_syntax::Span;
use lockstep_syntax::ast::{Block, Branch, Expr, Stmt, StmtKind};

use super::{Lowerer, Use, Value};
use crate::diagnostic::{LowerResult, unsupported_error};

impl Lowerer<'_, '_> {
    pub(super) fn statements(&mut self, statements: &[Stmt]) -> LowerResult<()> {
        statements.iter().try_for_each(|statement| self.statement(statement))
    }

    pub(super) fn statement(&mut self, statement: &Stmt) -> LowerResult<()> {
        self.consume_step()?;
        let span = statement.span;
        match &statement.kind {
            StmtKind::Empty => Ok(()),
            StmtKind::Expr(expr) => {
                self.start_statement(span);
                self.effect(expr)
            }
            StmtKind::Declaration(declaration) => self.block_declaration(declaration),
            StmtKind::StaticAssert(assertion) => self.static_assert(assertion),
            StmtKind::Block(block) => {
                self.scoped(block.span, |this| this.statements(&block.statements))
            }
            StmtKind::If { branches, otherwise } => self.if_chain(branches, otherwise.as_deref()),
            StmtKind::Switch { value, body } => self.switch(value, body),
            StmtKind::While { condition, body } => self.repeat(Some(condition), body, None, span),
            StmtKind::DoWhile { body, condition } => self.do_while(body, condition),
            StmtKind::For { init, condition, step, body } => self.scoped(span, |this| {
                init.iter().try_for_each(|init| this.statement(init))?;
                this.repeat(condition.as_deref(), body, step.as_deref(), span)
            }),
            StmtKind::Label(name) => self.label(name),
            StmtKind::Case { value, last } => self.case(value, last.as_deref()),
            StmtKind::Default => self.default_case(span),
            StmtKind::Goto(name) => {
                self.goto(name, span);
                Ok(())
            }
            StmtKind::Continue => self.continue_loop(span),
            StmtKind::Break => self.break_out(span),
            StmtKind::Return(value) => self.return_from(value.as_ref(), span),
            StmtKind::Asm { .. } => Err(unsupported_error(span, "inline assembly")),
        }
    }

    /// Counts one statement or operand. The library's own code is short, and never fails to lower.
    pub(super) fn consume_step(&self) -> LowerResult<()> {
        match self.unit.budget.consume_steps(1) {
            Err(exhausted) if self.origin != Origin::Library => Err(Rc::new(exhausted.into())),
            _ => Ok(()),
        }
    }

    /// Starts a statement that goes to `yes` or `no`, and goes on in `yes`.
    fn test(&mut self, condition: &Expr, yes: BlockId, no: BlockId) -> LowerResult<()> {
        self.start_statement(condition.span);
        self.branch(condition, yes, no)?;
        self.code.switch_to(yes);
        Ok(())
    }

    fn if_chain<'t>(
        &mut self,
        branches: impl IntoIterator<Item = &'t Branch>,
        otherwise: Option<&Stmt>,
    ) -> LowerResult<()> {
        let end = self.code.new_block();
        for Branch { condition, body, .. } in branches {
            let (yes, no) = (self.code.new_block(), self.code.new_block());
            self.test(condition, yes, no)?;
            self.statement(body)?;
            self.code.exit_then(Exit::Jump(end), no);
        }
        otherwise.into_iter().try_for_each(|body| self.statement(body))?;
        self.code.fall_into(end);
        Ok(())
    }

    fn repeat(
        &mut self,
        condition: Option<&Expr>,
        body: &Stmt,
        step: Option<&Expr>,
        span: Span,
    ) -> LowerResult<()> {
        let [head, body_start, latch, end] = std::array::from_fn(|_| self.code.new_block());
        self.code.fall_into(head);
        match condition {
            Some(condition) => self.test(condition, body_start, end)?,
            None => self.start_statement(Span { end: body.span.start.max(span.start), ..span }),
        }
        self.loop_body(body, latch, end)?;
        if let Some(step) = step {
            self.start_statement(step.span);
            self.effect(step)?;
        }
        self.code.exit_then(Exit::Jump(head), end);
        Ok(())
    }

    fn do_while(&mut self, body: &Stmt, condition: &Expr) -> LowerResult<()> {
        let [head, latch, end] = std::array::from_fn(|_| self.code.new_block());
        self.code.fall_into(head);
        self.loop_body(body, latch, end)?;
        self.test(condition, head, end)?;
        self.code.switch_to(end);
        Ok(())
    }

    fn return_from(&mut self, value: Option<&Expr>, span: Span) -> LowerResult<()> {
        self.start_statement(span);
        let result = self.result.clone();
        let returned = match value {
            None => None,
            Some(expr) if result.is_void() => self.effect(expr).map(|()| None)?,
            Some(expr) => {
                let value = self.value_as(expr, &result)?;
                Some(match self.result_pointer {
                    None => value.term,
                    Some(pointer) => {
                        let size = self.unit.records.size(&result, span)?;
                        self.write_memory(self.code.read(pointer), value, size);
                        self.code.read(pointer)
                    }
                })
            }
        };
        self.code.emit_return(returned.map(|term| (term, result.carrier())));
        Ok(())
    }

    /// GNU's `({ ... })`, whose value is that of its last statement.
    pub(super) fn statement_expression(&mut self, block: &Block, usage: Use) -> LowerResult<Value> {
        if self.function.is_none() {
            return Err(unsupported_error(block.span, "a statement outside a function"));
        }
        self.at(block.span, |this| {
            this.scoped(block.span, |this| match block.statements.split_last() {
                Some((Stmt { kind: StmtKind::Expr(last), span }, earlier))
                    if usage == Use::Value =>
                {
                    this.statements(earlier)?;
                    this.start_statement(*span);
                    let value = this.evaluate(last, usage)?;
                    this.snapshot(value, *span)
                }
                _ => this.statements(&block.statements).map(|()| Value::void()),
            })
        })
    }
}
