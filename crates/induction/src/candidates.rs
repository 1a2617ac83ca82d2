//! Generating candidate invariants: the strongest facts, of a few shapes, that hold in all the states seen.
//!
//! A state comes from a run, or from the solver when a candidate is not preserved. Each one from the
//! solver refutes a candidate, and the shapes allow no infinite chain of weaker ones, so the search terminates.

use std::collections::BTreeSet;

use dashu_int::IBig;
use dashu_int::ops::Abs;
use lockstep_budget::{Budget, Exhausted};
use lockstep_certificate::{Fact, Polynomial, Quantity};

use crate::null_space::{common_divisor, null_space};
use crate::templates::{Column, InvariantTemplates, Kind};

/// A bound is rounded up to one of these, or else dropped.
const THRESHOLDS: [i8; 4] = [-1, 0, 1, 8];
/// An equality with a larger coefficient is taken for a coincidence of too few states.
const MAX_COEFFICIENT: u32 = 1 << 16;
/// A state with a larger value may have wrapped, and is not used to infer what holds if none does.
const MAX_UNWRAPPED_VALUE: u32 = 1 << 24;
const MAX_MONOMIAL_COUNT: usize = 56;
const MAX_SUMMAND_COUNT: usize = 8;

/// The value of each column of the templates. Equal arrays have equal numbers.
pub(crate) type State = Vec<IBig>;

/// A product of columns, in order.
type Monomial = Vec<usize>;

/// The candidates for one node, or one half of a contract.
pub(crate) struct Candidates {
    pub(crate) templates: InvariantTemplates,
    pub(crate) states: Vec<State>,
    /// Candidates that are made once, and only ever dropped.
    fixed: Vec<Fact>,
    /// Congruences, each to be inferred once the equality that it weakens has failed.
    reserves: Vec<(Fact, Fact)>,
    /// Candidates that the solver has refuted, or cannot decide.
    pub(crate) dropped: BTreeSet<Fact>,
}

impl Candidates {
    /// Starts from the states of runs, and from some candidates that were made elsewhere.
    pub(crate) fn new(
        templates: InvariantTemplates,
        states: BTreeSet<State>,
        fixed: Vec<Fact>,
        budget: &Budget,
    ) -> Result<Self, Exhausted> {
        let (states, reserves, dropped) = (Vec::from_iter(states), Vec::new(), BTreeSet::new());
        let mut this = Self { templates, states, fixed, reserves, dropped };
        let (mut polynomials, mut reserves) = (Vec::new(), Vec::new());
        for (condition, mut states) in this.cases() {
            let is_unwrapped = |(value, column): (&IBig, &Column)| {
                value.abs() <= MAX_UNWRAPPED_VALUE.into() || column.modulus.is_none()
            };
            states.retain(|state| state.iter().zip(&this.templates.columns).all(is_unwrapped));
            let (mut equalities, independent) = this.equalities(&states, Kind::Number, budget)?;
            if this.templates.has_products {
                let products = this.polynomials(&states, &independent, budget)?;
                let products = products
                    .into_iter()
                    .filter(|sum| this.is_nonredundant(&Fact::Zero(sum.clone()), condition));
                let count = equalities.len();
                equalities.extend(products);
                polynomials.extend(
                    equalities[count..]
                        .iter()
                        .map(|sum| this.under(condition, Fact::Zero(sum.clone()))),
                );
            }
            for equality in equalities
                .into_iter()
                .filter(|sum| this.is_nonredundant(&Fact::Zero(sum.clone()), condition))
            {
                let columns =
                    equality.quantities().filter_map(|quantity| this.templates.column(quantity));
                let moduli: BTreeSet<_> = columns
                    .filter_map(|column| this.templates.columns[column].modulus.clone())
                    .collect();
                reserves.extend(moduli.into_iter().map(|modulus| {
                    let facts =
                        [Fact::Zero(equality.clone()), Fact::Multiple(equality.clone(), modulus)];
                    facts.map(|fact| this.under(condition, fact)).into()
                }));
            }
        }
        this.fixed.extend(polynomials);
        this.reserves = reserves;
        Ok(this)
    }

    /// The current candidate invariant. With no state at all it is false.
    pub(crate) fn facts(&self, budget: &Budget) -> Result<Vec<Fact>, Exhausted> {
        let all: Vec<_> = self.states.iter().collect();
        let mut facts: Vec<_> =
            self.equalities(&all, Kind::Flag, budget)?.0.into_iter().map(Fact::Zero).collect();
        let mut free = Vec::new();
        for (condition, states) in self.cases() {
            budget.consume_steps((self.states.len() * self.templates.bounds.len()) as u64)?;
            let found = if states.is_empty() {
                vec![Fact::Zero(Polynomial::constant(1))]
            } else {
                self.infer_facts(&states, condition.is_none(), budget)?
            };
            if condition.is_none() && !self.templates.conditions.is_empty() {
                free = self.equalities(&states, Kind::Number, budget)?.1;
            }
            // What a case says of a number that the others determine follows from what it says of them.
            let is_determined = |quantity: &Quantity| {
                self.templates.column(quantity).is_some_and(|column| {
                    self.templates.columns[column].kind == Kind::Number && !free.contains(&column)
                })
            };
            let follows = |fact: &Fact| {
                condition.is_some()
                    && matches!(fact, Fact::Zero(sum) if sum.quantities().any(is_determined))
            };
            let found = found
                .into_iter()
                .filter(|fact| !follows(fact) && self.is_nonredundant(fact, condition));
            facts.extend(found.map(|fact| self.under(condition, fact)));
        }
        let reserves = self
            .reserves
            .iter()
            .filter(|(exact, _)| !self.always_holds(exact))
            .map(|reserve| &reserve.1);
        facts.extend(
            self.fixed.iter().chain(reserves).filter(|fact| self.always_holds(fact)).cloned(),
        );
        let mut seen = BTreeSet::new();
        facts.retain(|fact| !self.dropped.contains(fact) && seen.insert(fact.clone()));
        Ok(facts)
    }

    /// The states of the whole, and then of each case split. All meet the templates' premise.
    fn cases(&self) -> Vec<(Option<&Fact>, Vec<&State>)> {
        let conditions = [None].into_iter().chain(self.templates.conditions.iter().map(Some));
        let states = |condition: Option<&Fact>| {
            let is_in = |state: &&State| {
                let mut conditions = condition.into_iter().chain(&self.templates.premise);
                conditions.all(|condition| self.templates.holds(condition, state) == Some(true))
            };
            self.states.iter().filter(is_in).collect()
        };
        conditions.map(|condition| (condition, states(condition))).collect()
    }

    /// Whether a fact about one case says more than is inferred of the whole.
    fn is_nonredundant(&self, fact: &Fact, condition: Option<&Fact>) -> bool {
        condition.is_none()
            || condition != Some(fact) && !self.always_holds(&self.under(None, fact.clone()))
    }

    fn under(&self, condition: Option<&Fact>, fact: Fact) -> Fact {
        condition
            .into_iter()
            .chain(&self.templates.premise)
            .fold(fact, |fact, condition| fact.given(condition.clone()))
    }

    fn always_holds(&self, fact: &Fact) -> bool {
        self.states.iter().all(|state| self.templates.holds(fact, state) != Some(false))
    }

    /// Equalities, congruences and bounds of some states. In a mere case, the bounds are only of what
    /// decides whether to go on.
    fn infer_facts(
        &self,
        states: &[&State],
        is_unconditional: bool,
        budget: &Budget,
    ) -> Result<Vec<Fact>, Exhausted> {
        let InvariantTemplates { columns, bounds, steps, .. } = &self.templates;
        let (equalities, independent) = self.equalities(states, Kind::Number, budget)?;
        let mut facts: Vec<_> = equalities.into_iter().map(Fact::Zero).collect();
        for (later, column) in columns.iter().enumerate().filter(|(_, column)| column.changes) {
            let is_same =
                |&earlier: &usize| states.iter().all(|state| state[earlier] == state[later]);
            let mut same = (0..later).filter(is_same).map(|index| &columns[index]);
            let quantity = column.quantity.clone();
            facts.extend(match column.kind {
                Kind::Array => same
                    .find(|other| other.kind == Kind::Array)
                    .map(|other| Fact::SameArray(quantity, other.quantity.clone())),
                Kind::Element => same
                    .find(|other| matches!(other.kind, Kind::Number | Kind::Element))
                    .map(|other| {
                        Fact::Zero(Polynomial::from(quantity).minus(&other.quantity.clone().into()))
                    }),
                Kind::Number | Kind::Flag => None,
            });
        }
        let values = |expression: &Polynomial| -> Vec<IBig> {
            states.iter().filter_map(|state| self.templates.value(expression, state)).collect()
        };
        // An equality says more, as does the same fact about an earlier column.
        let is_free = |expression: &&Polynomial| {
            expression.quantities().any(|quantity| {
                self.templates
                    .column(quantity)
                    .is_some_and(|index| independent.contains(&index) && columns[index].changes)
            })
        };
        let earliest = |quantity: &Quantity| {
            let column = self.templates.column(quantity);
            let is_same = |&index: &usize| {
                columns[index].kind == Kind::Number
                    && column.is_some_and(|column| {
                        states.iter().all(|state| state[index] == state[column])
                    })
            };
            (0..columns.len()).find(is_same).map_or(quantity.clone(), |index| self.quantity(index))
        };
        for expression in steps.iter().filter(is_free).filter(|_| is_unconditional) {
            let modulus = common_divisor(&values(expression));
            facts
                .extend((modulus > IBig::ONE).then(|| Fact::Multiple(expression.clone(), modulus)));
        }
        let decides = |quantity| {
            self.templates
                .column(quantity)
                .is_some_and(|column| self.templates.deciding.contains(&column))
        };
        for expression in
            bounds.iter().filter(|sum| is_unconditional || sum.quantities().all(decides))
        {
            // Equal columns go by one name, so that a bound is not inferred of each.
            let rename = |sum: Polynomial, (product, factor): &(Vec<Quantity>, IBig)| {
                sum.plus(product.iter().map(earliest).collect(), factor.clone())
            };
            let expression = &expression.0.iter().fold(Polynomial::default(), rename);
            let values = values(expression);
            let maximum =
                values.iter().max().filter(|&maximum| values.iter().any(|value| value != maximum));
            let bound = THRESHOLDS
                .into_iter()
                .find(|&threshold| maximum.is_some_and(|maximum| *maximum <= threshold.into()));
            facts.extend(bound.map(|threshold| {
                Fact::NonPositive(expression.clone().minus(&Polynomial::constant(threshold)))
            }));
        }
        Ok(facts)
    }

    /// The affine equalities among the columns of one kind, and the columns that they leave free.
    fn equalities(
        &self,
        states: &[&State],
        kind: Kind,
        budget: &Budget,
    ) -> Result<(Vec<Polynomial>, Vec<usize>), Exhausted> {
        let columns = &self.templates.columns;
        let (mut equalities, mut distinct) = (Vec::new(), Vec::<usize>::new());
        // Simple equalities are found first, so that no coincidence can hide them.
        for later in
            (0..columns.len()).filter(|&column| columns[column].kind == kind && !states.is_empty())
        {
            let varies = states.iter().any(|state| state[later] != states[0][later]);
            match distinct.iter().find(|&&earlier| {
                varies && states.iter().all(|state| state[earlier] == state[later])
            }) {
                None => distinct.push(later),
                Some(&earlier) => {
                    let [later, earlier] = [later, earlier]
                        .map(|column| Polynomial::from(columns[column].quantity.clone()));
                    equalities.push(later.minus(&earlier));
                }
            }
        }
        let monomials: Vec<_> =
            [vec![]].into_iter().chain(distinct.iter().map(|&column| vec![column])).collect();
        for (last, relation) in self.relations(states, &monomials, budget)? {
            distinct.retain(|column| !last.contains(column));
            equalities.extend(relation);
        }
        Ok((equalities, distinct))
    }

    /// Equalities of degree 2 and 3 among independent columns, as far as the states can tell.
    fn polynomials(
        &self,
        states: &[&State],
        columns: &[usize],
        budget: &Budget,
    ) -> Result<Vec<Polynomial>, Exhausted> {
        let is_small = |&column: &usize| {
            states.iter().all(|state| (&state[column]).abs() <= MAX_UNWRAPPED_VALUE.into())
        };
        let columns: Vec<_> = columns.iter().copied().filter(is_small).collect();
        let (mut monomials, mut highest) = (vec![vec![]], vec![vec![]]);
        for _ in 0..3 {
            let raise = |lower: &Vec<usize>| {
                let later = columns.iter().filter(|&column| Some(column) >= lower.last());
                later.map(|&column| [&lower[..], &[column]].concat()).collect::<Vec<_>>()
            };
            highest = highest.iter().flat_map(raise).collect();
            if monomials.len() + highest.len() > MAX_MONOMIAL_COUNT.min(2 * states.len()) {
                break;
            }
            monomials.extend(highest.iter().cloned());
        }
        let (mut found, mut leading) = (Vec::new(), Vec::<Vec<usize>>::new());
        for (last, relation) in self.relations(states, &monomials, budget)? {
            let count = |monomial: &[usize], column| {
                monomial.iter().filter(|factor| *factor == column).count()
            };
            let follows = leading.iter().any(|lower| {
                lower.iter().all(|column| count(lower, column) <= count(&last, column))
            });
            // A relation in one variable only says that it has taken few values.
            let is_informative = |sum: &Polynomial| {
                sum.0.len() <= MAX_SUMMAND_COUNT
                    && sum.quantities().collect::<BTreeSet<_>>().len() > 1
            };
            if let Some(relation) =
                relation.filter(|sum| !follows && last.len() > 1 && is_informative(sum))
            {
                found.push(relation);
                leading.push(last);
            }
        }
        Ok(found)
    }

    /// Each product of columns that depends on earlier ones, with the relation unless it is absurd.
    fn relations(
        &self,
        states: &[&State],
        monomials: &[Monomial],
        budget: &Budget,
    ) -> Result<Vec<(Monomial, Option<Polynomial>)>, Exhausted> {
        let row = |state: &&State| {
            monomials
                .iter()
                .map(|monomial| monomial.iter().map(|&column| &state[column]).product())
                .collect()
        };
        let relation = |vector: Vec<IBig>| {
            let is_likely = vector
                .iter()
                .skip(1)
                .all(|coefficient| coefficient.abs() <= MAX_COEFFICIENT.into());
            let last = monomials[vector.len() - 1].clone();
            let sum = monomials.iter().zip(vector).fold(
                Polynomial::default(),
                |sum, (monomial, factor)| {
                    sum.plus(monomial.iter().map(|&column| self.quantity(column)).collect(), factor)
                },
            );
            (last, is_likely.then_some(sum))
        };
        Ok(null_space(monomials.len(), states.iter().map(row), budget)?
            .into_iter()
            .map(relation)
            .collect())
    }

    fn quantity(&self, column: usize) -> Quantity {
        self.templates.columns[column].quantity.clone()
    }
}
