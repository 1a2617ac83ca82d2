//! Gates over literals, with constant folding and structural hashing.
//!
//! A gate's clauses (Tseitin's) reach the solver only once something depends on it, so the unused
//! high bits of a sum or a product cost the search nothing.

use lockstep_budget::{Budget, Exhausted};
use rustc_hash::FxHashMap;

use super::collapse::Collapse;
use super::diagram::Stop;
use super::{Literal, Sat, Theory};

const STEPS_PER_GATE: u64 = 5;
const STEPS_PER_CLAUSE: u64 = 4;
/// What the search gets before diagrams are first tried.
const INITIAL_SLICE_STEPS: u64 = 20_000;

pub(crate) struct Circuit {
    sat: Sat,
    outputs: FxHashMap<Gate, Literal>,
    /// By variable: its gate, and whether the solver has that.
    gates: Vec<Gate>,
    is_sent: Vec<bool>,
    required: Vec<Box<[Literal]>>,
    /// None once diagrams have proved too large.
    collapse: Option<Collapse>,
    pending_steps: u64,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) enum Gate {
    /// The bit at this position of some integer, or with 0 a Boolean.
    Input(u32),
    And(Box<[Literal]>),
    Xor(Literal, Literal),
    Ite(Literal, Literal, Literal),
    Majority(Literal, Literal, Literal),
}

impl Gate {
    pub(super) fn inputs(&self) -> Vec<Literal> {
        match *self {
            Self::Input(_) => Vec::new(),
            Self::And(ref inputs) => inputs.to_vec(),
            Self::Xor(a, b) => vec![a, b],
            Self::Ite(a, b, c) | Self::Majority(a, b, c) => vec![a, b, c],
        }
    }
}

impl Circuit {
    pub(crate) fn new() -> Self {
        Self {
            sat: Sat::new(),
            outputs: FxHashMap::default(),
            gates: vec![Gate::Input(0)],
            is_sent: vec![true],
            required: Vec::new(),
            collapse: Some(Collapse::new()),
            pending_steps: 0,
        }
    }

    pub(crate) fn input(&mut self) -> Literal {
        self.bit(0)
    }

    /// An input that is the bit at a position of some integer.
    pub(crate) fn bit(&mut self, position: usize) -> Literal {
        self.add_gate(Gate::Input(position as u32))
    }

    pub(crate) fn all(&mut self, mut inputs: Vec<Literal>) -> Literal {
        inputs.retain(|input| *input != Literal::TRUE);
        inputs.sort_unstable();
        inputs.dedup();
        match inputs[..] {
            [] => Literal::TRUE,
            [only] => only,
            [Literal::FALSE, ..] => Literal::FALSE,
            _ if inputs.windows(2).any(|pair| pair[0] == !pair[1]) => Literal::FALSE,
            _ => self.gate(Gate::And(inputs.into())),
        }
    }

    pub(crate) fn and(&mut self, a: Literal, b: Literal) -> Literal {
        self.all(vec![a, b])
    }

    pub(crate) fn or(&mut self, a: Literal, b: Literal) -> Literal {
        !self.and(!a, !b)
    }

    pub(crate) fn xor(&mut self, a: Literal, b: Literal) -> Literal {
        let same_signs = a.is_positive() == b.is_positive();
        let [a, b] = [a.min(b), a.max(b)].map(|input| Literal::positive(input.variable()));
        let output = match a {
            _ if a == b => Literal::FALSE,
            Literal::TRUE => !b,
            _ => self.gate(Gate::Xor(a, b)),
        };
        output.with_sign(same_signs)
    }

    pub(crate) fn ite(&mut self, condition: Literal, then: Literal, otherwise: Literal) -> Literal {
        if !condition.is_positive() {
            self.ite(!condition, otherwise, then)
        } else if condition == Literal::TRUE || then == otherwise {
            then
        } else if !then.is_positive() {
            !self.ite(condition, !then, !otherwise)
        } else if then == Literal::TRUE || then == condition {
            self.or(condition, otherwise)
        } else if otherwise == Literal::FALSE || otherwise == condition {
            self.and(condition, then)
        } else if otherwise == Literal::TRUE || otherwise == !condition {
            self.or(!condition, then)
        } else if then == !otherwise {
            self.xor(condition, otherwise)
        } else {
            self.gate(Gate::Ite(condition, then, otherwise))
        }
    }

    /// True if two of the three are: the carry of a full adder.
    pub(crate) fn majority(&mut self, mut inputs: [Literal; 3]) -> Literal {
        inputs.sort_unstable();
        match inputs {
            [a, b, c] if a == b || b == !c => a,
            [a, b, c] if b == c || a == !b => c,
            [Literal::TRUE, b, c] => self.or(b, c),
            [Literal::FALSE, b, c] => self.and(b, c),
            [a, b, c] if a.is_positive() => self.gate(Gate::Majority(a, b, c)),
            [a, b, c] => !self.gate(Gate::Majority(!a, !b, !c)),
        }
    }

    /// Requires one of `literals` to hold.
    pub(crate) fn require(&mut self, literals: &[Literal]) {
        self.connect(literals);
        self.add_clause(literals);
        self.required.push(literals.into());
    }

    /// Makes the search give `literals` values that agree with their gates.
    pub(crate) fn connect(&mut self, literals: &[Literal]) {
        let mut pending = literals.to_vec();
        while let Some(literal) = pending.pop() {
            if std::mem::replace(&mut self.is_sent[literal.variable()], true) {
                continue;
            }
            let output = Literal::positive(literal.variable());
            self.sat.activate(output);
            match self.gates[literal.variable()].clone() {
                Gate::Input(_) => {}
                Gate::And(inputs) => {
                    inputs.iter().for_each(|input| self.add_clause(&[!output, *input]));
                    let clause: Vec<_> =
                        inputs.iter().map(|input| !*input).chain([output]).collect();
                    self.add_clause(&clause);
                    pending.extend(inputs);
                }
                Gate::Xor(a, b) => {
                    self.add_dual_clauses(
                        &[[!a, !b, !output], [!a, b, output]],
                        [true, true, false],
                    );
                    pending.extend([a, b]);
                }
                Gate::Ite(condition, a, b) => {
                    let clauses = [[!condition, !a, output], [condition, !b, output]];
                    self.add_dual_clauses(&clauses, [false, true, true]);
                    self.add_dual_clauses(&[[!a, !b, output]], [true; 3]);
                    pending.extend([condition, a, b]);
                }
                Gate::Majority(a, b, c) => {
                    let clauses = [[!a, !b, output], [!a, !c, output], [!b, !c, output]];
                    self.add_dual_clauses(&clauses, [true; 3]);
                    pending.extend([a, b, c]);
                }
            }
        }
    }

    /// Spends the steps for what was built since the last call.
    pub(crate) fn flush_steps(&mut self, budget: &Budget) -> Result<(), Exhausted> {
        budget.consume_steps(std::mem::take(&mut self.pending_steps))
    }

    pub(crate) fn solve(
        &mut self,
        theory: &mut impl Theory,
        assumptions: &[Literal],
        budget: &Budget,
    ) -> Result<bool, Exhausted> {
        self.connect(assumptions);
        self.flush_steps(budget)?;
        self.sat.solve(theory, assumptions, budget)
    }

    /// Like [`solve`](Self::solve) with no theory, but decision diagrams get half of the steps.
    pub(crate) fn solve_or_collapse(
        &mut self,
        theory: &mut impl Theory,
        assumptions: &[Literal],
        budget: &Budget,
    ) -> Result<bool, Exhausted> {
        let mut steps = INITIAL_SLICE_STEPS;
        while self.collapse.is_some() {
            let time_slice = || budget.slice(steps.min(budget.remaining().div_ceil(2)));
            if let Ok(result) = self.solve(theory, assumptions, &time_slice()) {
                return Ok(result);
            }
            let assumed = assumptions.iter().map(std::slice::from_ref);
            let clauses = self.required.iter().map(|clause| &**clause).chain(assumed);
            match self
                .collapse
                .as_mut()
                .map(|collapse| collapse.solve(&self.gates, clauses, &time_slice()))
            {
                Some(Ok(None)) => return Ok(false),
                Some(Ok(Some(inputs))) => {
                    return self.solve(theory, &[assumptions, &inputs].concat(), budget);
                }
                Some(Err(Stop::Exhausted)) => budget.consume_steps(1)?,
                Some(Err(Stop::TooLarge)) | None => self.collapse = None,
            }
            steps = steps.saturating_mul(2);
        }
        self.solve(theory, assumptions, budget)
    }

    /// The value of an input in the last model.
    pub(crate) fn value(&self, input: Literal) -> bool {
        self.sat.value(input)
    }

    fn gate(&mut self, gate: Gate) -> Literal {
        self.pending_steps += 1;
        if let Some(output) = self.outputs.get(&gate) {
            return *output;
        }
        let output = self.add_gate(gate.clone());
        self.outputs.insert(gate, output);
        output
    }

    fn add_gate(&mut self, gate: Gate) -> Literal {
        self.pending_steps += STEPS_PER_GATE;
        self.gates.push(gate);
        self.is_sent.push(false);
        self.sat.add_variable()
    }

    /// Adds each clause as it is, and again with the literals at the `flipped` positions negated.
    fn add_dual_clauses(&mut self, clauses: &[[Literal; 3]], flipped: [bool; 3]) {
        for clause in clauses {
            self.add_clause(clause);
            self.add_clause(
                &[0, 1, 2].map(|position| clause[position].with_sign(!flipped[position])),
            );
        }
    }

    fn add_clause(&mut self, literals: &[Literal]) {
        self.pending_steps += STEPS_PER_CLAUSE;
        self.sat.add_clause(literals);
    }
}
