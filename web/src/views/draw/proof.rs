//! The Proof view: why the versions are equivalent, in words, and the certificate to download.

use lockstep_report::{Point, PointKind, Proof, ProofStep, Report};
use yew::prelude::*;

use super::Props;
use super::hooks::use_response;
use super::listing::{SIDES, line_link};
use super::parts::{error_callout, facts, note, waiting};
use crate::browser::RequestKind;
use crate::browser::transfer::download;
use crate::components::parts::{sentence, side_name};
use crate::model::messages::count;

#[component]
pub(super) fn ProofView(props: &Props) -> Html {
    let response = use_response::<Report>(props.check_input.clone(), Some(RequestKind::Proof));
    let response =
        response.filter(|response| response.is_about(&props.check_input, &RequestKind::Proof));
    let result = response
        .as_ref()
        .map(|response| response.result.as_ref().map(|report| report.proof.as_ref()));
    let proof = result.and_then(|result| result.ok()?).or(props.report.proof.as_ref());
    let steps = proof.map_or(&[][..], |proof| &proof.steps);
    html! {
        <div class="stack proof">
            { list(props, steps) }
            if steps.iter().any(|step| !step.facts.is_empty()) {
                { note("`x′` is the new version's `x`, and `x₀` is `x` as the loop started.") }
            } else {
                { for props.report.points.iter().filter(|point| point.kind == PointKind::Loop).filter_map(draw_invariant) }
            }
            { match result {
                Some(Ok(Some(proof))) => certificate(proof),
                Some(Ok(None)) => note("The proof was not written out within the time limit."),
                Some(Err(reason)) => error_callout("The proof was not written out", reason),
                None => waiting("Writing out the proof"),
            } }
        </div>
    }
}

/// Steps in order, each with the deeper ones that follow it.
fn list(props: &Props, mut steps: &[ProofStep]) -> Html {
    let mut items = Vec::new();
    while let [step, rest @ ..] = steps {
        let inner;
        (inner, steps) =
            rest.split_at(rest.iter().take_while(|next| next.depth > step.depth).count());
        let lines = SIDES.into_iter().zip([&step.old_lines, &step.new_lines]);
        items.push(html! {
            <li class="proof-step">
                <p>{ sentence(&step.sentence) }</p>
                if !step.facts.is_empty() {
                    { facts(&step.facts) }
                }
                <p class="aside hints">
                    for (side, lines) in lines.filter(|entry| !entry.1.is_empty()) {
                        <span>
                            { side_name(side) }
                            for &line in lines {
                                { " " }{ line_link(side, line, &props.on_reveal) }
                            }
                        </span>
                    }
                </p>
                { list(props, inner) }
            </li>
        });
    }
    html! { if !items.is_empty() { <ol>{ for items }</ol> } }
}

/// What holds at a pair of loops, for a proof whose steps do not say so themselves.
fn draw_invariant(point: &Point) -> Option<Html> {
    let cases = point.list_invariant_cases();
    let Point { old_line, new_line, .. } = point;
    cases.iter().any(|case| !case.is_empty()).then(|| html! {
        <div>
            { note(&format!("At each iteration of the loops on old line {old_line} and new line {new_line}, where `x′` is the new version's `x`:")) }
            for (index, case) in cases.iter().enumerate().filter(|(_, case)| !case.is_empty()) {
                { ["", "Either", "or"][index.min(2)] }{ facts(case) }
            }
        </div>
    })
}

fn certificate(proof: &Proof) -> Html {
    let Some(smtlib) = proof.smtlib.clone() else {
        return note(proof.missing.as_deref().unwrap_or("This proof has no certificate."));
    };
    let obligations = count(proof.obligations, "obligation");
    html! {
        <div class="row">
            <button onclick={move |_| download("proof.smt2", &smtlib)}>
                { "Download the certificate" }
            </button>
            { note(&format!(
                "{obligations} in SMT-LIB 2. Another solver should answer `unsat` to each: `z3 \
                 proof.smt2`."
            )) }
        </div>
    }
}
