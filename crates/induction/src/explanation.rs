//! A certificate as text, generated as the checker takes its steps.

use lockstep_certificate::{CallId, Certificate, Derivation, Fact, Node, Quantity, Step};
use lockstep_ir::{Location, Op, Origin, Pair, Side};
use lockstep_report::{Point, PointKind, PointVariable, Proof, ProofStep, Status};
use lockstep_symbolic::Code;

use crate::formula::Notation;

/// What the steps of a certificate say.
#[derive(Default)]
pub(crate) struct ProofExplanation {
    steps: Vec<ProofStep>,
    /// For each step of the certificate, the position of its sentence.
    pub(crate) sentences: Vec<usize>,
    /// The invariants of loops that iterate together.
    pub(crate) points: Vec<Point>,
    /// The last loop or recursion that is within no other.
    pub(crate) last_loop: Option<Location>,
    /// Where that loop steps the variable that ranks it.
    pub(crate) counter: Option<Location>,
}

impl ProofExplanation {
    pub(crate) fn describe_step(&mut self, derivation: &Derivation<'_>, step: &Step, depth: usize) {
        let members = match step {
            Step::Unfold(id) => vec![*id],
            Step::Node(node) => node.members.iter().map(|member| member.0).collect(),
            Step::Contract(contract) => contract.members.clone(),
            Step::Recall(calls) => calls.clone(),
        };
        // The checker is about to reject a step that names a call that is not there.
        if !members.iter().all(|id| derivation.calls.ids().any(|known| known == *id)) {
            return;
        }
        let notation = Notation { derivation, members: &members, uses_primes: true };
        let mut proof_step = ProofStep::default();
        proof_step.depth = depth as u32;
        [proof_step.old_lines, proof_step.new_lines] = Side::BOTH.map(|side| {
            let own = members
                .iter()
                .filter(|&&id| notation.side(id) == side && is_written(derivation, id));
            own.map(|&id| derivation.calls[id].location.line).collect()
        });
        let descriptions: Vec<_> = members.iter().map(|&id| describe_call(&notation, id)).collect();
        let format_facts = |prefix: &str, facts: &[Fact]| -> Vec<String> {
            let reported = facts.iter().filter(|fact| !notation.is_bookkeeping(fact));
            reported.map(|fact| format!("{prefix}{}", notation.fact(fact))).collect()
        };
        match step {
            Step::Unfold(id) if is_loop(derivation, *id) => {
                proof_step.sentence =
                    format!("Single iterations of {} are unrolled.", descriptions[0])
            }
            Step::Unfold(_) => {
                proof_step.sentence =
                    format!("A call of {} does what its body does.", descriptions[0])
            }
            Step::Recall(_) => {
                proof_step.sentence =
                    "The same holds of the calls that this leads to, by induction.".into()
            }
            Step::Node(node) => {
                proof_step.facts = format_facts("", &node.invariant);
                proof_step.sentence = describe_alignment(node, &descriptions)
                    + if proof_step.facts.is_empty() { "" } else { " Throughout:" };
                self.points.extend(point(&notation, node, &proof_step));
            }
            Step::Contract(contract) => {
                proof_step.facts = [
                    format_facts("given: ", &contract.requires),
                    format_facts("then: ", &contract.ensures),
                ]
                .concat();
                let end = if proof_step.facts.is_empty() { "." } else { ":" };
                let verb = if members.len() == 1 {
                    "meets a contract"
                } else {
                    "meet a contract together"
                };
                proof_step.sentence = format!(
                    "By induction on the depth of the calls, {} {verb}{end}",
                    descriptions.join(" and ")
                );
            }
        }
        if depth == 0 && matches!(step, Step::Node(_) | Step::Contract(_)) {
            self.last_loop = Some(derivation.calls[members[0]].location);
            self.counter =
                if let Step::Node(node) = step { counter(derivation, node) } else { None };
        }
        // Iterations that are unrolled one after another are described once.
        let mut recent = self
            .steps
            .iter()
            .enumerate()
            .rev()
            .take_while(|(_, other)| other.depth == proof_step.depth && other.facts.is_empty());
        let earlier = recent.find(|(_, other)| **other == proof_step).map(|(position, _)| position);
        self.sentences.push(earlier.unwrap_or(self.steps.len()));
        self.steps.extend(earlier.is_none().then_some(proof_step));
    }

    /// The whole argument. Its first steps are those that have been described.
    pub(crate) fn proof(&self, pair: &Pair, certificate: &Certificate) -> Proof {
        let mut proof = Proof::default();
        proof.steps.clone_from(&self.steps);
        let borrowed =
            certificate.borrowed.iter().filter_map(|&index| pair.functions[index].ids.old);
        let borrowed = borrowed.map(|id| {
            format!(
                "`{}` was proved equivalent on its own, which is taken as given here.",
                pair.programs.old.functions[id].name
            )
        });
        let conclusion =
            if self.steps.is_empty() { "On every path" } else { "It follows that on every path" };
        for sentence in borrowed
            .chain([format!("{conclusion}, if both versions finish, their outcomes are the same.")])
        {
            let mut step = ProofStep::default();
            step.sentence = sentence;
            proof.steps.push(step);
        }
        proof
            .steps
            .iter_mut()
            .for_each(|step| step.entry.clone_from(&pair.entry_function(Side::Old).name));
        proof
    }
}

/// "Each iteration of the old loop (line 4) matches two of the new loop (line 5)."
fn describe_alignment(node: &Node, descriptions: &[String]) -> String {
    let number = |count: u32| {
        ["one", "two", "three", "four"]
            .get(count as usize - 1)
            .map_or(count.to_string(), |word| word.to_string())
    };
    let iterations: Vec<_> = node.members.iter().map(|member| member.1.max(1)).collect();
    let sentence = match (&iterations[..], descriptions) {
        (_, [only]) => format!("{only} runs alone."),
        (&[1, more @ (2..)], [single, other]) | (&[more @ (2..), 1], [other, single]) => {
            format!("each iteration of {single} matches {} of {other}.", number(more))
        }
        (&[first @ (2..), second], [one, other]) => {
            format!(
                "every {} iterations of {one} match {} of {other}.",
                number(first),
                number(second)
            )
        }
        (_, [most @ .., last]) => format!("{} and {last} iterate in step.", most.join(", ")),
        (_, []) => String::from("nothing iterates."),
    };
    sentence[..1].to_uppercase() + &sentence[1..]
}

/// "the old loop (line 4)", or "the new `gcd` (line 1)".
fn describe_call(notation: &Notation<'_, '_>, id: CallId) -> String {
    let (side, name, derivation) =
        (notation.side(id).name(), notation.function_name(id), notation.derivation);
    let line = derivation.calls[id].location.line;
    match (is_loop(derivation, id), is_written(derivation, id)) {
        (true, true) => format!("the {side} loop (line {line})"),
        (true, false) => format!("the loop of `{name}` in the {side} version"),
        (false, true) => format!("the {side} `{name}` (line {line})"),
        (false, false) => format!("`{name}` in the {side} version"),
    }
}

/// The point of a node that has a loop of each version.
fn point(notation: &Notation<'_, '_>, node: &Node, proof_step: &ProofStep) -> Option<Point> {
    let old = notation.members.iter().find(|&&id| notation.side(id) == Side::Old)?;
    let mut point = Point::default();
    (point.old_line, point.new_line) =
        (*proof_step.old_lines.first()?, *proof_step.new_lines.first()?);
    (point.function, point.kind) = (notation.function_name(*old).into(), PointKind::Loop);
    point.invariant.clone_from(&proof_step.facts);
    for name in node.invariant.iter().filter_map(|fact| notation.find_equal_variable(fact)) {
        let mut variable = PointVariable::default();
        (variable.name, variable.status) = (name, Status::Same);
        point.variables.push(variable);
    }
    Some(point)
}

/// The first assignment, from an unmatched loop's head on, to a variable of its ranking.
fn counter(derivation: &Derivation<'_>, node: &Node) -> Option<Location> {
    let call = &derivation.calls[node.members.first()?.0];
    let procedure = &derivation.symbolic.procedures[call.procedure];
    let function =
        &derivation.symbolic.pair.programs[procedure.side()].functions[procedure.code().function()];
    let is_ranked = |name: &String| {
        let mut quantities = node.ranking.iter().flat_map(|rank| rank.quantities());
        quantities.any(|quantity| matches!(*quantity, Quantity::Now(0, port) if procedure.inputs.get(port).is_some_and(|input| input.label == *name)))
    };
    let steps = function.instructions().filter(|instruction| {
        instruction.location >= call.location && matches!(instruction.op, Op::Assign(variable, _) if is_ranked(&function.variables[variable].name))
    });
    steps.map(|instruction| instruction.location).min()
}

fn is_loop(derivation: &Derivation<'_>, id: CallId) -> bool {
    matches!(derivation.symbolic.procedures[derivation.calls[id].procedure].code(), Code::Loop(..))
}

/// Whether the code is in the user's file, so that its line means something.
fn is_written(derivation: &Derivation<'_>, id: CallId) -> bool {
    let procedure = &derivation.symbolic.procedures[derivation.calls[id].procedure];
    derivation.symbolic.pair.programs[procedure.side()].functions[procedure.code().function()]
        .origin
        == Origin::Source
}
