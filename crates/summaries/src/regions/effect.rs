//! What the versions do on the path that one model takes, as text that hold on a whole cube.
//!
//! Invariant: every value that a description states is part of the claim that the cube is widened under.

use lockstep_budget::{Budget, Exhausted};
use lockstep_ir::{Scalar, Side, Sides};
use lockstep_solver::{Model, Term, Terms};
use lockstep_symbolic::{Observable, Observations, ObservedLocation, Start, Step, Template};

use super::cube::Cube;
use super::print::Printer;
use super::widen::Claim;
use crate::analysis::Analysis;
use crate::exploration::Exploration;
use crate::justification::Path;
use crate::search::Goal;

/// One path of both versions, with what is to be claimed of it.
pub(super) struct Case {
    pub(super) ends: Sides<ExitKind>,
    /// Whether the versions are known to differ there.
    pub(super) is_difference: bool,
    goal: Goal,
    claims: Vec<Term>,
}

/// How a run ends on one path.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ExitKind {
    Diverges,
    Faults,
    Aborts,
    Exits,
    Returns,
}

/// An observable that a description mentions, with its index and its values on the path.
pub(super) struct Mention<'a> {
    pub(super) observable: &'a Observable,
    index: Option<Term>,
    pub(super) values: Sides<Term>,
}

impl Case {
    /// Claims the goal's condition, and that each run ends as it does in the model.
    pub(super) fn new(terms: &mut Terms, runs: &Observations, model: &Model, goal: Goal) -> Self {
        let mut claims = vec![goal.condition];
        let ends = Sides::from_fn(|side| {
            let events = runs.agreement.events[side];
            let ends = [
                (ExitKind::Diverges, events.diverges),
                (ExitKind::Faults, events.faults),
                (ExitKind::Aborts, runs.aborts[side]),
                (ExitKind::Exits, runs.exits[side]),
            ];
            for (end, condition) in ends {
                let holds = model.holds(terms, condition);
                claims.push(if holds { condition } else { terms.not(condition) });
                if holds {
                    return end;
                }
            }
            ExitKind::Returns
        });
        Self { ends, is_difference: false, goal, claims }
    }

    pub(super) fn claim(&mut self, condition: Term) {
        self.claims.push(condition);
    }

    /// Claims the mentions too, and gives a cube on which all holds, if C can express one.
    pub(super) fn widen(
        &mut self,
        analysis: &mut Analysis<'_>,
        start: &Start,
        mentions: &mut [Mention<'_>],
        model: &Model,
        budget: &Budget,
    ) -> Result<Option<Cube>, Exhausted> {
        for Mention { observable, index, values } in &*mentions {
            let printer = Printer::new(&analysis.symbolic, start);
            let sides = Side::BOTH
                .into_iter()
                .filter(|&side| applies(&observable.location, self.ends[side]));
            let displayed_sides = sides
                .filter(|&side| text(&printer, observable.types[side], values[side]).is_some());
            let mut claimed: Vec<_> =
                displayed_sides.map(|side| (observable.values[side], values[side])).collect();
            claimed.extend(index_of(observable).zip(*index));
            self.claims
                .extend(claimed.into_iter().map(|(term, value)| analysis.terms().eq(term, value)));
        }
        let goal = Goal { condition: analysis.terms().all(self.claims.clone()), ..self.goal };
        let cube = Claim::new(analysis, start, &goal).cube_around(analysis, model, budget)?;
        if let Some(cube) = &cube {
            put_in_constants(analysis, start, cube, mentions, budget)?;
        }
        Ok(cube)
    }

    /// The model's own path through the claims so far, and through some more terms.
    pub(super) fn path(
        &self,
        analysis: &mut Analysis<'_>,
        more: impl Iterator<Item = Term>,
        model: &Model,
        budget: &Budget,
    ) -> Result<Path, Exhausted> {
        let roots: Vec<_> = self.claims.iter().copied().chain(more).collect();
        Ok(analysis.justify(model, &roots, budget)?.path(&mut analysis.symbolic.theory))
    }

    /// Whether [`describe`](Self::describe) needs a placeholder for a value of either version.
    pub(super) fn has_unknown_value(
        &self,
        printer: &Printer<'_>,
        mentions: &[Mention<'_>],
    ) -> bool {
        mentions.iter().any(|Mention { observable, values, .. }| {
            Side::BOTH.into_iter().any(|side| {
                applies(&observable.location, self.ends[side])
                    && text(printer, observable.types[side], values[side]).is_none()
            })
        })
    }

    /// What one version does, as text.
    pub(super) fn describe(
        &self,
        printer: &Printer<'_>,
        side: Side,
        mentions: &[Mention<'_>],
    ) -> String {
        let ends = self.ends;
        let mut description = String::from(match ends[side] {
            ExitKind::Diverges => return "never finishes".into(),
            ExitKind::Faults => return "faults".into(),
            ExitKind::Aborts => return "aborts".into(),
            ExitKind::Exits => "exits",
            ExitKind::Returns => "returns",
        });
        let (mut fields, mut locations) = (Vec::new(), Vec::new());
        for Mention { observable, index, values } in
            mentions.iter().filter(|mention| applies(&mention.observable.location, ends[side]))
        {
            let value = text(printer, observable.types[side], values[side]);
            let is_sole_difference =
                self.is_difference && mentions.len() == 1 && ends.old == ends.new;
            let vague = if side == Side::New && is_sole_difference {
                "another value"
            } else {
                "some value"
            };
            let value = value.unwrap_or_else(|| vague.into());
            match &observable.location {
                ObservedLocation::Result(path) if path.is_empty() => {
                    description += &format!(" {value}")
                }
                ObservedLocation::ExitCode => description += &format!(" with {value}"),
                ObservedLocation::Result(path) => {
                    fields.push(format!("{} = {value}", Step::format_path(path)))
                }
                ObservedLocation::Memory(name, _, path) => {
                    let index =
                        index.map(|index| printer.integer(index).unwrap_or_else(|| "…".into()));
                    let location = name.with(index.as_deref(), path);
                    locations.push(if location == value {
                        format!("{location} as it was")
                    } else {
                        format!("{location} = {value}")
                    });
                }
            }
        }
        // Two indices may be one on this path.
        locations.dedup();
        if !fields.is_empty() {
            description += &format!(" a struct with {}", fields.join(", "));
        }
        match (locations.is_empty(), &*description) {
            (true, _) => description,
            (false, "returns") => format!("leaves {}", locations.join(", ")),
            (false, _) => format!("{description} and leaves {}", locations.join(", ")),
        }
    }
}

/// What some observables are on a model's path.
pub(super) fn mentions<'a>(
    analysis: &mut Analysis<'_>,
    observables: Vec<&'a Observable>,
    model: &Model,
    budget: &Budget,
) -> Result<Vec<Mention<'a>>, Exhausted> {
    let roots: Vec<_> = observables
        .iter()
        .flat_map(|observable| {
            [observable.values.old, observable.values.new].into_iter().chain(index_of(observable))
        })
        .collect();
    let path = analysis.justify(model, &roots, budget)?.path(&mut analysis.symbolic.theory);
    let mention = |observable: &'a Observable| Mention {
        observable,
        index: index_of(observable).map(|index| path.value(index)),
        values: observable.values.map(|value| path.value(value)),
    };
    Ok(observables.into_iter().map(mention).collect())
}

fn index_of(observable: &Observable) -> Option<Term> {
    if let ObservedLocation::Memory(_, index, _) = observable.location { index } else { None }
}

/// Replaces each input that a cube leaves one value by that value.
fn put_in_constants(
    analysis: &mut Analysis<'_>,
    start: &Start,
    cube: &Cube,
    mentions: &mut [Mention<'_>],
    budget: &Budget,
) -> Result<(), Exhausted> {
    let pinned = cube.0.iter().filter(|(expression, _)| start.cells.contains_key(expression));
    let pinned =
        pinned.filter_map(|(&expression, values)| Some((expression, values.only()?.clone())));
    let (inputs, constants): (Vec<_>, Vec<_>) =
        pinned.map(|(expression, value)| (expression, analysis.terms().int(value))).unzip();
    for Mention { index, values, .. } in mentions {
        for term in index.iter_mut().chain([&mut values.old, &mut values.new]) {
            let printer = Printer::new(&analysis.symbolic, start);
            if printer.integer(*term).is_some() {
                let template = Template::new(&analysis.symbolic.theory, &inputs, &[*term]);
                *term = analysis.unfold(&Exploration::default(), budget, |unfolder| {
                    unfolder.instantiate(&template, &constants)
                })?[0];
            }
        }
    }
    Ok(())
}

/// Whether a run that ends this way has anything in that location.
fn applies(location: &ObservedLocation, end: ExitKind) -> bool {
    match location {
        ObservedLocation::Result(_) => end == ExitKind::Returns,
        ObservedLocation::ExitCode => end == ExitKind::Exits,
        ObservedLocation::Memory(..) => matches!(end, ExitKind::Returns | ExitKind::Exits),
    }
}

fn text(printer: &Printer<'_>, ty: Scalar, value: Term) -> Option<String> {
    match ty {
        Scalar::Int(_) => printer.integer(value),
        Scalar::Float(_) => printer.float(value),
        Scalar::Pointer => None,
    }
}
