//! Deciding a circuit by collapsing its gates into decision diagrams.

use lockstep_budget::Budget;
use rustc_hash::FxHashMap;

use super::Literal;
use super::circuit::Gate;
use super::diagram::{Diagrams, Edge, Stop};

/// The most inputs that diagrams are tried on, which also bounds their recursion.
const MAX_INPUT_COUNT: usize = 200;

/// The diagrams of the gates that have been collapsed so far.
pub(super) struct Collapse {
    diagrams: Diagrams,
    /// By variable.
    edges: FxHashMap<usize, Edge>,
    inputs: usize,
}

impl Collapse {
    pub(super) fn new() -> Self {
        let edges = [(Literal::TRUE.variable(), Edge::TRUE)].into_iter().collect();
        Self { diagrams: Diagrams::new(), edges, inputs: 0 }
    }

    /// Values of inputs that satisfy all the clauses, or none if there are none.
    pub(super) fn solve<'a>(
        &mut self,
        gates: &[Gate],
        clauses: impl Iterator<Item = &'a [Literal]>,
        budget: &Budget,
    ) -> Result<Option<Vec<Literal>>, Stop> {
        let mut all = Edge::TRUE;
        for clause in clauses {
            let mut any = Edge::FALSE;
            for &literal in clause {
                let edge = self.collapse(gates, literal, budget)?;
                any = self.diagrams.ite(edge, all, any, budget)?;
            }
            all = any;
            if all == Edge::FALSE {
                break;
            }
        }
        Ok(self.diagrams.solution(all))
    }

    fn collapse(&mut self, gates: &[Gate], root: Literal, budget: &Budget) -> Result<Edge, Stop> {
        let mut pending = vec![root.variable()];
        while let Some(&variable) = pending.last() {
            budget.consume_steps(1)?;
            if self.edges.contains_key(&variable) {
                pending.pop();
                continue;
            }
            let (inputs, waiting) = (gates[variable].inputs(), pending.len());
            pending.extend(
                inputs
                    .iter()
                    .map(|input| input.variable())
                    .filter(|variable| !self.edges.contains_key(variable)),
            );
            if pending.len() == waiting {
                let inputs: Vec<_> = inputs.into_iter().map(|input| self.edge(input)).collect();
                let edge = self.output(&gates[variable], variable, &inputs, budget)?;
                self.edges.insert(variable, edge);
            }
        }
        Ok(self.edge(root))
    }

    fn output(
        &mut self,
        gate: &Gate,
        variable: usize,
        inputs: &[Edge],
        budget: &Budget,
    ) -> Result<Edge, Stop> {
        let diagrams = &mut self.diagrams;
        match *gate {
            Gate::Input(_) if self.inputs == MAX_INPUT_COUNT => Err(Stop::TooLarge),
            Gate::Input(position) => {
                self.inputs += 1;
                Ok(diagrams.input((position, Literal::positive(variable))))
            }
            Gate::And(_) => inputs
                .iter()
                .try_fold(Edge::TRUE, |all, &input| diagrams.ite(input, all, Edge::FALSE, budget)),
            Gate::Xor(..) => diagrams.ite(inputs[0], !inputs[1], inputs[1], budget),
            Gate::Ite(..) => diagrams.ite(inputs[0], inputs[1], inputs[2], budget),
            Gate::Majority(..) => {
                let differ = diagrams.ite(inputs[0], !inputs[1], inputs[1], budget)?;
                diagrams.ite(differ, inputs[2], inputs[0], budget)
            }
        }
    }

    fn edge(&self, literal: Literal) -> Edge {
        self.edges[&literal.variable()].with_sign(literal.is_positive())
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;

    use super::*;

    const INPUTS: usize = 6;

    fn holds(gates: &[Gate], literal: Literal, values: u32) -> bool {
        let mut outputs = vec![true];
        for gate in &gates[1..] {
            let inputs = gate.inputs().into_iter();
            let inputs: Vec<_> =
                inputs.map(|input| outputs[input.variable()] == input.is_positive()).collect();
            let count = inputs.iter().filter(|&&is_set| is_set).count();
            outputs.push(match gate {
                Gate::Input(_) => values >> outputs.len() & 1 == 1,
                Gate::And(_) => count == inputs.len(),
                Gate::Xor(..) => count == 1,
                Gate::Ite(..) => inputs[if inputs[0] { 1 } else { 2 }],
                Gate::Majority(..) => count >= 2,
            });
        }
        outputs[literal.variable()] == literal.is_positive()
    }

    #[test]
    fn random_circuits_match_truth_tables_despite_budget_exhaustion() {
        for seed in 0..300 {
            let mut random = Rng::with_seed(seed);
            let mut gates: Vec<_> = (0..=INPUTS).map(|_| Gate::Input(random.u32(..3))).collect();
            let mut pick =
                |count| Literal::positive(random.usize(..count)).with_sign(random.bool());
            for kind in 0..24 {
                let [a, b, c] = [(); 3].map(|()| pick(gates.len()));
                let kinds = [
                    Gate::And([a, b].into()),
                    Gate::Xor(a, b),
                    Gate::Ite(a, b, c),
                    Gate::Majority(a, b, c),
                ];
                gates.push(kinds[kind % 4].clone());
            }
            let clauses = [(); 8].map(|()| [(); 2].map(|()| pick(gates.len())));
            let satisfies = |values| {
                clauses
                    .iter()
                    .all(|clause| clause.iter().any(|&literal| holds(&gates, literal, values)))
            };

            let mut collapse = Collapse::new();
            let solution = (1..)
                .find_map(|steps| {
                    collapse
                        .solve(
                            &gates,
                            clauses.iter().map(|clause| &clause[..]),
                            &Budget::new(10 * steps),
                        )
                        .ok()
                })
                .unwrap();
            match solution {
                Some(inputs) => {
                    let set = inputs.iter().filter(|input| input.is_positive());
                    assert!(satisfies(set.map(|input| 1 << input.variable()).sum()), "seed {seed}");
                }
                None => assert!(!(0..2 << INPUTS).any(satisfies), "seed {seed}"),
            }
        }
    }
}
