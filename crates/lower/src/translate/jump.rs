//! `switch`, `goto`, `break` and `continue`: the statements that jump across scopes.

use std::collections::BTreeMap;

use dashu_int::ops::BitTest;
use dashu_int::{IBig, UBig};
use lockstep_ir::{BlockId, Comparison, Exit, IntType, OverflowBehavior, Scalar};
use lockstep_syntax::Span;
use lockstep_syntax::ast::{Expr, Name, Stmt};

use super::Lowerer;
use super::conversion::promoted;
use crate::diagnostic::{LowerResult, error};
use crate::graph::{JumpId, RegionId};
use crate::term::Term;
use crate::types::Kind;

/// Up to this many cases are tested in the order of the text, which gives readable conditions. With
/// more, each path condition would list all earlier cases.
const MAX_LINEAR_CASE_COUNT: usize = 24;
/// A binary search tests this many remaining cases one by one.
const MAX_LEAF_CASE_COUNT: usize = 4;

#[derive(Default)]
pub(super) struct Jumps {
    breaks: Vec<Target>,
    continues: Vec<Target>,
    switches: Vec<Switch>,
    labels: BTreeMap<String, Label>,
    /// Jumps whose region is known, with what to blame if they cannot go there.
    deferred: Vec<(JumpId, RegionId, Span)>,
}

#[derive(Clone, Copy)]
struct Target {
    block: BlockId,
    region: RegionId,
}

struct Label {
    block: BlockId,
    /// `None` until the label itself is met.
    region: Option<RegionId>,
    gotos: Vec<(JumpId, Span)>,
}

struct Switch {
    ty: IntType,
    cases: Vec<Case>,
    /// The last value of each case, by its first.
    taken: BTreeMap<IBig, IBig>,
    default: Option<(Target, Span)>,
}

#[derive(Clone)]
struct Case {
    first: IBig,
    last: IBig,
    target: Target,
    span: Span,
}

impl Jumps {
    pub(super) fn defer(&mut self, jump: JumpId, to: RegionId, span: Span) {
        self.deferred.push((jump, to, span));
    }
}

impl Lowerer<'_, '_> {
    /// Lowers a loop's body, and goes on in `latch`.
    pub(super) fn loop_body(
        &mut self,
        body: &Stmt,
        latch: BlockId,
        end: BlockId,
    ) -> LowerResult<()> {
        let region = self.code.region();
        self.jumps.breaks.push(Target { block: end, region });
        self.jumps.continues.push(Target { block: latch, region });
        self.statement(body)?;
        self.jumps.breaks.pop();
        self.jumps.continues.pop();
        self.code.fall_into(latch);
        Ok(())
    }

    pub(super) fn break_out(&mut self, span: Span) -> LowerResult<()> {
        let target = self.jumps.breaks.last().copied();
        let target =
            target.ok_or_else(|| error(span, "`break` is outside any loop or `switch`"))?;
        self.emit_jump(target, span);
        Ok(())
    }

    pub(super) fn continue_loop(&mut self, span: Span) -> LowerResult<()> {
        let target = self.jumps.continues.last().copied();
        self.emit_jump(target.ok_or_else(|| error(span, "`continue` is outside any loop"))?, span);
        Ok(())
    }

    fn emit_jump(&mut self, target: Target, span: Span) {
        let jump = self.at(span, |this| this.code.emit_jump(target.block));
        self.jumps.defer(jump, target.region, span);
    }

    pub(super) fn goto(&mut self, name: &Name, span: Span) {
        let block = self.label_named(name).block;
        let jump = self.at(span, |this| this.code.emit_jump(block));
        self.label_named(name).gotos.push((jump, name.span));
    }

    pub(super) fn label(&mut self, name: &Name) -> LowerResult<()> {
        let region = self.code.region();
        let label = self.label_named(name);
        if label.region.replace(region).is_some() {
            return Err(error(name.span, format!("the label `{}` is defined twice", name.text)));
        }
        let block = label.block;
        self.code.fall_into(block);
        Ok(())
    }

    fn label_named(&mut self, name: &Name) -> &mut Label {
        let new = || Label { block: self.code.new_block(), region: None, gotos: Vec::new() };
        self.jumps.labels.entry(name.text.clone()).or_insert_with(new)
    }

    /// Completes every jump, now that all labels and declarations are known.
    pub(super) fn complete_jumps(&mut self) -> LowerResult<()> {
        let Jumps { labels, mut deferred, .. } = std::mem::take(&mut self.jumps);
        for (name, label) in labels {
            for (jump, span) in label.gotos {
                let missing = || error(span, format!("there is no label `{name}`"));
                deferred.push((jump, label.region.ok_or_else(missing)?, span));
            }
        }
        deferred.into_iter().try_for_each(|(jump, region, span)| {
            let sealed = |()| {
                error(
                    span,
                    "this jumps into the scope of a variable-length array or of a `cleanup`",
                )
            };
            self.code.complete(jump, region).map_err(sealed)
        })
    }

    /// The body comes first, to find the cases, and then the code that selects one.
    pub(super) fn switch(&mut self, value: &Expr, body: &Stmt) -> LowerResult<()> {
        self.start_statement(value.span);
        let selector = self.value(value)?;
        let Kind::Int(ty) = selector.ty.kind else {
            let found = self.quote(&selector.ty);
            return Err(error(value.span, format!("`switch` needs an integer, not {found}")));
        };
        let ty = promoted(ty);
        let selector = self.code.repeatable(selector.term, Scalar::Int(ty));
        self.code.discard(selector.clone());
        let dispatch = self.code.suspend();
        let end = Target { block: self.code.new_block(), region: self.code.region() };
        self.jumps.breaks.push(end);
        self.jumps.switches.push(Switch {
            ty,
            cases: vec![],
            taken: BTreeMap::new(),
            default: None,
        });
        self.statement(body)?;
        self.jumps.breaks.pop();
        self.code.exit_then(Exit::Jump(end.block), dispatch);
        if let Some(mut switch) = self.jumps.switches.pop() {
            self.move_to(value.span);
            if switch.cases.len() <= MAX_LINEAR_CASE_COUNT {
                switch.cases.iter().for_each(|case| self.test_case(&selector, ty, case));
            } else {
                switch.cases.sort_by(|a, b| a.first.cmp(&b.first));
                let unmatched = self.code.new_block();
                self.search_cases(&selector, ty, &switch.cases, unmatched);
                self.code.switch_to(unmatched);
            }
            let (target, span) = switch.default.unwrap_or((end, value.span));
            self.emit_jump(target, span);
        }
        self.code.switch_to(end.block);
        Ok(())
    }

    /// Jumps to the one of the sorted `cases` that is selected, or to `unmatched`, by binary search.
    ///
    /// The pivot depends on the bits of the values and not on their number, so that adding a case
    /// leaves the conditions of most others as they were.
    fn search_cases(&mut self, selector: &Term, ty: IntType, cases: &[Case], unmatched: BlockId) {
        if cases.len() <= MAX_LEAF_CASE_COUNT {
            cases.iter().for_each(|case| self.test_case(selector, ty, case));
            return self.code.exit_then(Exit::Jump(unmatched), unmatched);
        }
        let (least, greatest) = (&cases[0].first, &cases[cases.len() - 1].first);
        let pivot = match UBig::try_from(least ^ greatest) {
            Ok(differing_bits) => {
                let shift = differing_bits.bit_len() - 1;
                greatest >> shift << shift
            }
            Err(_) => IBig::ZERO,
        };
        let (lower, upper) = cases.split_at(cases.partition_point(|case| case.first < pivot));
        // A range of values may reach across the pivot.
        let pivot = pivot.max(&lower[lower.len() - 1].last + 1);
        let (below, above) = (self.code.new_block(), self.code.new_block());
        let is_below =
            selector.clone().compare(Comparison::Less, Scalar::Int(ty), Term::int(pivot));
        self.code.branch(is_below, below, above);
        for (block, cases) in [(below, lower), (above, upper)] {
            self.code.switch_to(block);
            self.search_cases(selector, ty, cases, unmatched);
        }
    }

    /// Jumps to the case if it is selected, and goes on if not.
    fn test_case(&mut self, selector: &Term, ty: IntType, case: &Case) {
        let Case { first, last, target, span } = case.clone();
        let tests = if first == last {
            vec![(Comparison::Equal, first)]
        } else {
            vec![(Comparison::GreaterOrEqual, first), (Comparison::LessOrEqual, last)]
        };
        let no = self.code.new_block();
        for (comparison, bound) in tests {
            let yes = self.code.new_block();
            let holds = selector.clone().compare(comparison, Scalar::Int(ty), Term::int(bound));
            self.code.branch(holds, yes, no);
            self.code.switch_to(yes);
        }
        self.emit_jump(target, span);
        self.code.switch_to(no);
    }

    pub(super) fn case(&mut self, first: &Expr, last: Option<&Expr>) -> LowerResult<()> {
        let span = first.span;
        let ty = self.innermost_switch("case", span)?.ty;
        let first = self.case_value(first, ty)?;
        let last = last.map_or(Ok(first.clone()), |last| self.case_value(last, ty))?;
        let target = self.target_here();
        let switch = self.innermost_switch("case", span)?;
        if first <= last {
            if switch.taken.range(..=&last).next_back().is_some_and(|(_, end)| *end >= first) {
                return Err(error(span, "an earlier `case` has the same value"));
            }
            switch.taken.insert(first.clone(), last.clone());
            switch.cases.push(Case { first, last, target, span });
        }
        Ok(())
    }

    fn case_value(&mut self, expr: &Expr, ty: IntType) -> LowerResult<IBig> {
        let value = self.integer_constant(expr, "the value of a `case`")?;
        let converted = self.convert_integer(Term::int(value.clone()), ty, OverflowBehavior::Wrap);
        Ok(converted.as_int().cloned().unwrap_or(value))
    }

    pub(super) fn default_case(&mut self, span: Span) -> LowerResult<()> {
        let target = self.target_here();
        match self.innermost_switch("default", span)?.default.replace((target, span)) {
            Some(_) => Err(error(span, "this `switch` already has a `default`")),
            None => Ok(()),
        }
    }

    fn innermost_switch(&mut self, keyword: &str, span: Span) -> LowerResult<&mut Switch> {
        let outside = || error(span, format!("`{keyword}` is outside any `switch`"));
        self.jumps.switches.last_mut().ok_or_else(outside)
    }

    fn target_here(&mut self) -> Target {
        let block = self.code.new_block();
        self.code.fall_into(block);
        Target { block, region: self.code.region() }
    }
}
