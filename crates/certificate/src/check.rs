//! The checker: it takes each step in order, and has the solver refute every way that it could fail.

use lockstep_budget::Budget;
use lockstep_ir::Pair;
use lockstep_solver::{Term, Terms};

use crate::{
    Certificate, Contract, Derivation, Fact, Failure, Frame, Node, OpenContract, Solved, Step,
    require,
};

/// Steps lie no deeper within each other than this, which bounds the native stack.
const MAX_STEP_DEPTH: usize = 32;

/// A certificate that has been accepted. Only [`check`] can make one.
#[non_exhaustive]
pub struct Checked {
    /// The arena of the obligations.
    pub terms: Terms,
    /// All that the solver has refuted, in order.
    pub obligations: Vec<Obligation>,
}

/// Formulas that cannot all hold.
pub struct Obligation {
    /// The position of its step among all steps, each counted before its inner ones.
    pub step: Option<usize>,
    /// What their refutation shows.
    pub obligation_kind: ObligationKind,
    /// The formulas.
    pub query: Vec<Term>,
}

/// What an obligation shows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ObligationKind {
    /// A node's invariant holds when its loops start.
    Initiation,
    /// It holds again after the node's edge.
    Preservation,
    /// The ranking decreases on that edge.
    Ranking,
    /// Calls meet their contract, if those within them do.
    Contract,
    /// The claim follows, in every execution.
    Conclusion,
}

/// Confirms that a certificate proves its claim. `observe` is shown each step before it is taken,
/// with the number of steps that it lies within.
pub fn check(
    pair: &Pair,
    certificate: &Certificate,
    observe: &mut dyn FnMut(&Derivation<'_>, &Step, usize),
    budget: &Budget,
) -> Result<Checked, Failure> {
    let derivation = Derivation::new(pair, certificate.claim.clone(), &certificate.borrowed);
    let (contracts, obligations) = Default::default();
    let mut checker = Checker { derivation, contracts, obligations, taken: 0, observe, budget };
    let runs = checker.derivation.run_entries(budget)?;
    checker.steps(&certificate.steps, 0)?;
    checker.refute(None, ObligationKind::Conclusion, &[runs.violation])?;
    Ok(Checked {
        terms: checker.derivation.symbolic.theory.terms,
        obligations: checker.obligations,
    })
}

struct Checker<'a, 'p> {
    derivation: Derivation<'p>,
    /// The contracts that are being proved, outermost first.
    contracts: Vec<(OpenContract, &'a Contract)>,
    obligations: Vec<Obligation>,
    taken: usize,
    observe: &'a mut dyn FnMut(&Derivation<'_>, &Step, usize),
    budget: &'a Budget<'a>,
}

impl<'a> Checker<'a, '_> {
    fn steps(&mut self, steps: &'a [Step], depth: usize) -> Result<(), Failure> {
        require(depth <= MAX_STEP_DEPTH, "the steps are nested too deeply")?;
        for step in steps {
            if let Step::Node(node) = step {
                // An observer can then tell which inputs the loops change.
                for &(id, _) in &node.members {
                    self.derivation.body(self.derivation.call(id)?.procedure, self.budget)?;
                }
            }
            (self.observe)(&self.derivation, step, depth);
            let position = Some(self.taken);
            self.taken += 1;
            match step {
                Step::Unfold(call) => drop(self.derivation.unfold(*call, self.budget)?),
                Step::Node(node) => self.node(node, position, depth)?,
                Step::Contract(contract) => self.contract(contract, position, depth)?,
                Step::Recall(calls) => {
                    let mut contracts = self.contracts.iter();
                    let (open, contract) =
                        contracts.rfind(|(open, _)| self.derivation.is_within(open, calls)).ok_or(
                            Failure::Rejected("a hypothesis is used outside its induction".into()),
                        )?;
                    self.derivation.recall(open, contract, calls, self.budget)?;
                }
            }
        }
        Ok(())
    }

    fn node(&mut self, node: &'a Node, step: Option<usize>, depth: usize) -> Result<(), Failure> {
        let budget = self.budget;
        let open = self.derivation.open_node(&node.members, budget)?;
        for goal in self.build_goals(&open.start, &node.invariant)? {
            self.prove(step, ObligationKind::Initiation, &[open.guard], goal)?;
        }

        let invariant = self.derivation.assume_invariant(&open, &node.invariant, budget)?;
        self.steps(&node.inner, depth + 1)?;
        let on_the_edge = [open.guard, invariant, open.continues];
        for goal in self.build_goals(&open.next, &node.invariant)? {
            self.prove(step, ObligationKind::Preservation, &on_the_edge, goal)?;
        }
        if !node.ranking.is_empty() {
            let decreases =
                self.derivation.decreases([&open.now, &open.next], &node.ranking, budget)?;
            self.prove(step, ObligationKind::Ranking, &on_the_edge, decreases)?;
        }
        self.derivation.close_node(&open, !node.ranking.is_empty(), budget)?;
        Ok(())
    }

    /// Terms whose conjunction is `facts` in `frame`. Each quantified fact is a goal of its own,
    /// so that a query has the instances that one index needs.
    fn build_goals(&mut self, frame: &Frame, facts: &[Fact]) -> Result<Vec<Term>, Failure> {
        let (quantified, ground): (Vec<_>, Vec<_>) =
            facts.iter().cloned().partition(Fact::needs_instances);
        let mut goals = vec![self.derivation.facts(frame, &ground, self.budget)?];
        for fact in &quantified {
            let goal = self.derivation.fact(frame, fact, self.budget)?;
            goals.extend((goal != Term::TRUE).then_some(goal));
        }
        Ok(goals)
    }

    fn contract(
        &mut self,
        contract: &'a Contract,
        step: Option<usize>,
        depth: usize,
    ) -> Result<(), Failure> {
        let budget = self.budget;
        let open = self.derivation.open_contract(&contract.members, budget)?;
        self.derivation.assume_requirement(&open, contract, budget)?;
        self.contracts.push((open.clone(), contract));
        self.steps(&contract.inner, depth + 1)?;
        self.contracts.pop();
        let is_fulfilled = self.derivation.is_fulfilled(&open, contract, &open.generic, budget)?;
        self.prove(step, ObligationKind::Contract, &[], is_fulfilled)?;
        self.derivation.close_contract(&open, contract, budget)
    }

    fn prove(
        &mut self,
        step: Option<usize>,
        obligation_kind: ObligationKind,
        given: &[Term],
        fact: Term,
    ) -> Result<(), Failure> {
        let fails = self.derivation.terms().not(fact);
        self.refute(step, obligation_kind, &[given, &[fails]].concat())
    }

    fn refute(
        &mut self,
        step: Option<usize>,
        obligation_kind: ObligationKind,
        conditions: &[Term],
    ) -> Result<(), Failure> {
        let Solved::Never(query) = self.derivation.solve(conditions, self.budget)? else {
            return Err(Failure::Unproved(obligation_kind));
        };
        self.obligations.push(Obligation { step, obligation_kind, query });
        Ok(())
    }
}
