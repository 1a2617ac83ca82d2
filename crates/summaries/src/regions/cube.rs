//! Conjunctions of bounds on terms, and unions of them.

use std::collections::{BTreeMap, BTreeSet};

use dashu_int::IBig;
use lockstep_solver::{Node, Term, Terms};

/// A union of cubes.
#[derive(Clone, Default)]
pub(crate) struct Region(pub(super) Vec<Cube>);

/// The inputs on which each *expression*, a sum with no constant, has one of some values.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Cube(pub(super) BTreeMap<Term, Values>);

/// The integers between two bounds, but for some.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Values {
    pub(super) low: Option<IBig>,
    pub(super) high: Option<IBig>,
    pub(super) excluded_values: BTreeSet<IBig>,
}

/// One condition on an expression.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Literal {
    pub(super) expression: Term,
    pub(super) relation: Relation,
    pub(super) bound: IBig,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Relation {
    AtLeast,
    AtMost,
    Not,
}

impl Region {
    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn union(&self, other: &Self) -> Self {
        let mut cubes = [&self.0[..], &other.0[..]].concat();
        cubes.sort();
        Self(cubes)
    }

    pub(super) fn term(&self, terms: &mut Terms) -> Term {
        let cubes: Vec<_> = self.0.iter().map(|cube| cube.term(terms)).collect();
        terms.any(cubes)
    }
}

impl Cube {
    /// The tightest cube that some literals give.
    pub(super) fn of(literals: impl IntoIterator<Item = Literal>) -> Self {
        let mut expressions: BTreeMap<Term, Values> = BTreeMap::new();
        for Literal { expression, relation, bound } in literals {
            let values = expressions.entry(expression).or_default();
            match relation {
                Relation::AtLeast => values.low = values.low.take().max(Some(bound)),
                Relation::AtMost => {
                    values.high = values.high.take().into_iter().chain([bound]).min()
                }
                Relation::Not => values.excluded_values.extend([bound]),
            }
        }
        expressions.values_mut().for_each(Values::trim);
        Self(expressions)
    }

    pub(super) fn literals(&self) -> Vec<Literal> {
        let mut literals = Vec::new();
        for (&expression, values) in &self.0 {
            let bounds = [(Relation::AtLeast, &values.low), (Relation::AtMost, &values.high)];
            let bounds = bounds
                .into_iter()
                .filter_map(|(relation, bound)| Some((relation, bound.as_ref()?)));
            let all = bounds.chain(
                values.excluded_values.iter().map(|excluded_value| (Relation::Not, excluded_value)),
            );
            literals.extend(all.map(|(relation, bound)| Literal {
                expression,
                relation,
                bound: bound.clone(),
            }));
        }
        literals
    }

    pub(super) fn term(&self, terms: &mut Terms) -> Term {
        let literals: Vec<_> = self.literals().iter().map(|literal| literal.term(terms)).collect();
        terms.all(literals)
    }

    /// A cube that holds both, and only what their shared expressions say.
    pub(super) fn hull(&self, other: &Self) -> Self {
        let expressions = self.0.iter().filter_map(|(&expression, a)| {
            let b = other.0.get(&expression)?;
            let low = a.low.clone().min(b.low.clone());
            let high = a.high.clone().zip(b.high.clone()).map(|(a, b)| a.max(b));
            // A single value between two ranges becomes an excluded value.
            let edges = [&a.high, &b.high].into_iter().flatten().map(|high| high + IBig::ONE);
            let excluded_values =
                a.excluded_values.iter().chain(&b.excluded_values).cloned().chain(edges);
            let mut values = Values {
                low,
                high,
                excluded_values: excluded_values
                    .filter(|value| !a.contains(value) && !b.contains(value))
                    .collect(),
            };
            values.trim();
            (values != Values::default()).then_some((expression, values))
        });
        Self(expressions.collect())
    }
}

impl Values {
    /// The one value, if there is just one.
    pub(super) fn only(&self) -> Option<&IBig> {
        self.low.as_ref().filter(|_| self.low == self.high)
    }

    fn contains(&self, value: &IBig) -> bool {
        self.low.as_ref().is_none_or(|low| low <= value)
            && self.high.as_ref().is_none_or(|high| value <= high)
            && !self.excluded_values.contains(value)
    }

    /// Moves the bounds past excluded values at the ends, and forgets the excluded values outside them.
    fn trim(&mut self) {
        for (bound, step) in [(&mut self.low, IBig::ONE), (&mut self.high, IBig::NEG_ONE)] {
            while let Some(bound) =
                bound.as_mut().filter(|bound| self.excluded_values.contains(bound))
            {
                *bound += &step;
            }
        }
        let Self { low, high, excluded_values } = self;
        excluded_values.retain(|excluded_value| {
            low.as_ref().is_none_or(|low| low < excluded_value)
                && high.as_ref().is_none_or(|high| excluded_value < high)
        });
    }
}

impl Literal {
    /// The literals that a comparison, or its negation, amounts to. Anything else gives none.
    pub(super) fn of(terms: &mut Terms, condition: Term) -> Vec<Self> {
        let (atom, holds) = if let Node::Not(atom) = *terms.node(condition) {
            (atom, false)
        } else {
            (condition, true)
        };
        let (Node::NonPositive(sum) | Node::IsZero(sum)) = *terms.node(atom) else {
            return Vec::new();
        };
        let bound = if let Node::Sum(sum) = terms.node(sum) { -&sum.constant } else { IBig::ZERO };
        let shift = terms.int(bound.clone());
        let expression = terms.add(sum, shift);
        let literal = |relation, bound| Self { expression, relation, bound };
        match (terms.node(atom), holds) {
            (Node::IsZero(_), true) => {
                vec![literal(Relation::AtLeast, bound.clone()), literal(Relation::AtMost, bound)]
            }
            (Node::IsZero(_), false) => vec![literal(Relation::Not, bound)],
            (_, true) => vec![literal(Relation::AtMost, bound)],
            (_, false) => vec![literal(Relation::AtLeast, bound + IBig::ONE)],
        }
    }

    pub(super) fn term(&self, terms: &mut Terms) -> Term {
        let bound = terms.int(self.bound.clone());
        match self.relation {
            Relation::AtLeast => terms.le(bound, self.expression),
            Relation::AtMost => terms.le(self.expression, bound),
            Relation::Not => {
                let equal = terms.eq(self.expression, bound);
                terms.not(equal)
            }
        }
    }
}

/// What an expression divides by, unless that cannot be zero.
pub(super) fn divisors(terms: &Terms, expression: Term) -> impl Iterator<Item = Term> {
    let divisor = |part| match *terms.node(part) {
        Node::Quotient(_, _, divisor) | Node::Remainder(_, _, divisor) => Some(divisor),
        _ => None,
    };
    let all = terms.subterms(&[expression]).into_iter().filter_map(divisor);
    all.filter(|&divisor| terms.bounds(divisor).contains(&IBig::ZERO))
}
