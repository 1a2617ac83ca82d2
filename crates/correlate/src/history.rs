//! The steps of a fixpoint, recorded on request so that a student can watch it converge.
//!
//! Recording them changes nothing that the analysis does, and costs a check nothing. The record is
//! bounded: past [`MAX_STEPS`] it only notes that there were more.

use lockstep_report::{Fixpoint, FixpointOperation, FixpointStep, VariableKind};
use lockstep_substate::SubState;

use crate::analysis::{Analysis, Flow};
use crate::product::Joint;
use crate::results::{Points, conclude, snapshot};

const MAX_STEPS: usize = 120;

/// The steps so far.
#[derive(Default)]
pub(crate) struct History {
    is_recording: bool,
    steps: Vec<Step>,
    has_more: bool,
    /// What has arrived for the step that is under way.
    arriving: Vec<SubState>,
}

struct Step {
    joint: Joint,
    operation: FixpointOperation,
    invariant: Option<usize>,
    arriving: Vec<SubState>,
    result: Vec<SubState>,
}

impl History {
    pub(crate) fn new(is_recording: bool) -> Self {
        Self { is_recording, ..Self::default() }
    }

    /// Starts a step.
    pub(crate) fn arrive(&mut self, flows: &[Flow]) {
        if self.is_recording && !self.has_more {
            self.arriving = flows.iter().map(|flow| flow.state.clone()).collect();
        }
    }

    /// Ends the step that was last started, unless nothing arrived for it.
    pub(crate) fn record_step<'s>(
        &mut self,
        joint: Joint,
        operation: FixpointOperation,
        invariant: Option<usize>,
        result: impl IntoIterator<Item = &'s SubState>,
    ) {
        let arriving = std::mem::take(&mut self.arriving);
        if arriving.is_empty() {
            return;
        }
        self.has_more = self.steps.len() == MAX_STEPS;
        if !self.has_more {
            let result = result.into_iter().cloned().collect();
            self.steps.push(Step { joint, operation, invariant, arriving, result });
        }
    }
}

/// Writes what a finished analysis found, and as many of its steps as the budget allows.
pub(crate) fn describe_fixpoint(
    analysis: &mut Analysis<'_, '_, '_>,
    fixpoint: &mut Fixpoint,
) -> Option<()> {
    let proves_same = conclude(analysis).is_equivalent;
    fixpoint.points = Points::of(analysis)?.into_report();
    fixpoint.proves_same = proves_same;
    let history = std::mem::take(&mut analysis.history);
    fixpoint.has_more = history.has_more;
    for Step { joint, operation, invariant, arriving, result } in history.steps {
        let (arriving, result) =
            (snapshot(analysis, joint, arriving), snapshot(analysis, joint, result));
        if analysis.machine.terms.budget.check().is_err() {
            fixpoint.has_more = true;
            break;
        }
        let mut step = FixpointStep::default();
        (step.lines, step.operation) = (analysis.product.lines(joint), operation);
        step.invariant = invariant.map(|index| index as u32);
        let is_number = |kind| !matches!(kind, VariableKind::Output | VariableKind::Memory);
        let names = result.variables.into_iter().filter(|variable| is_number(variable.kind));
        step.variables = names
            .map(|variable| [variable.name.clone(), variable.new_name.unwrap_or(variable.name)])
            .collect();
        (step.arriving, step.result) = (arriving.sub_states, result.sub_states);
        fixpoint.steps.push(step);
    }
    Some(())
}
