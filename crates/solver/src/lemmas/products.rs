//! Incremental linearisation of products, after Cimatti, Griggio, Irfan, Roveri and Sebastiani.
//!
//! Every lemma is a tangent plane: the signs of `x - a` and `y - b` give that of their product,
//! which is linear in `x * y`. At `(0, 0)` that is the rule of signs, at the corners of the bounds
//! McCormick's envelope, and for the difference of two products with a common factor monotonicity.

use dashu_int::IBig;
use lockstep_budget::{Budget, Exhausted};

use super::View;
use crate::integer::{bit_length, cost};
use crate::{Node, Term, Terms};

/// No lemma is made at a point with larger coordinates, lest they double in length every round.
const MAX_POINT_BITS: usize = 256;

/// A term with its value in the candidate.
#[derive(Clone)]
struct Valued {
    term: Term,
    value: IBig,
}

/// The fact that `product = x * y`, which the candidate may get wrong.
struct Multiplication {
    product: Valued,
    x: Valued,
    y: Valued,
}

pub(super) fn refine(
    terms: &mut Terms,
    view: &View,
    opaque: &[Term],
    lemmas: &mut Vec<Term>,
    budget: &Budget,
) -> Result<(), Exhausted> {
    let mut splits = Vec::new();
    for &term in opaque {
        splits.extend(split(terms, view, term, budget)?);
    }
    for (position, own) in splits.iter().enumerate() {
        budget.consume_steps(1 + position as u64 / 4)?;
        let is_first = position == 0 || splits[position - 1].product.term != own.product.term;
        if own.is_wrong() && (is_first || terms.factors(&own.product.term).len() > 2) {
            budget.consume_steps(100 * cost(&own.product.value))?;
            let points = own.points(terms);
            lemmas.extend(own.first_violated_tangent(terms, points));
        }
        for other in &splits[..position] {
            if own.x.term == other.x.term && (own.is_wrong() || other.is_wrong()) {
                budget.consume_steps(60)?;
                let difference = Multiplication {
                    product: own.product.minus(terms, &other.product),
                    x: own.x.clone(),
                    y: own.y.minus(terms, &other.y),
                };
                let sign = difference.y.value.signum();
                let points = [0, 1, 2, 3].map(|size| (IBig::ZERO, &sign * size));
                lemmas.extend(difference.first_violated_tangent(terms, points));
            }
        }
    }
    Ok(())
}

/// The ways to write a product as one of its factors times the rest.
fn split(
    terms: &mut Terms,
    view: &View,
    term: Term,
    budget: &Budget,
) -> Result<Vec<Multiplication>, Exhausted> {
    let Node::Product(factors) = terms.node(term).clone() else { return Ok(Vec::new()) };
    let valued = |term: Term| Valued { term, value: view.int(term).clone() };
    let mut splits = Vec::new();
    for (position, &factor) in factors.iter().enumerate() {
        if position > 0 && factors[position - 1] == factor {
            continue;
        }
        budget.consume_steps(factors.iter().map(|factor| 4 * cost(view.int(*factor))).sum())?;
        let mut others = factors.to_vec();
        others.remove(position);
        let rest = terms.product_of(&others);
        let y = if view.values.contains_key(&rest) {
            valued(rest)
        } else {
            Valued { term: rest, value: others.iter().map(|other| view.int(*other)).product() }
        };
        splits.push(Multiplication { product: valued(term), x: valued(factor), y });
    }
    Ok(splits)
}

impl Valued {
    fn minus(&self, terms: &mut Terms, other: &Self) -> Self {
        Self { term: terms.sub(self.term, other.term), value: &self.value - &other.value }
    }

    /// The nearest numbers below and above that have only `digits` leading bits.
    fn neighbours(&self, digits: usize) -> [IBig; 2] {
        let dropped = bit_length(&self.value).saturating_sub(digits);
        let below = &self.value >> dropped;
        [&below << dropped, (below + 1) << dropped]
    }
}

impl Multiplication {
    fn is_wrong(&self) -> bool {
        self.product.value != &self.x.value * &self.y.value
    }

    /// Points for tangents, from the most general to the candidate's own.
    fn points(&self, terms: &Terms) -> Vec<(IBig, IBig)> {
        let mut points = vec![(IBig::ZERO, IBig::ZERO)];
        let mut grid = |xs: &[IBig], ys: &[IBig]| {
            points.extend(xs.iter().flat_map(|a| ys.iter().map(move |b| (a.clone(), b.clone()))));
        };
        let [xs, ys] = [&self.x, &self.y].map(|factor| [factor.value.signum(), IBig::ZERO]);
        grid(&xs, &ys);
        let [xs, ys] = [&self.x, &self.y].map(|factor| {
            let bounds = terms.bounds(factor.term);
            bounds.lo.iter().chain(&bounds.hi).cloned().collect::<Vec<_>>()
        });
        grid(&xs, &ys);
        let length = bit_length(&self.x.value).max(bit_length(&self.y.value));
        if length <= MAX_POINT_BITS {
            for digits in (0..=length.next_power_of_two().ilog2()).map(|exponent| 1 << exponent) {
                grid(&self.x.neighbours(digits), &self.y.neighbours(digits));
            }
        }
        points
    }

    fn first_violated_tangent(
        &self,
        terms: &mut Terms,
        points: impl IntoIterator<Item = (IBig, IBig)>,
    ) -> Option<Term> {
        let (a, b) = points.into_iter().find(|(a, b)| {
            let claimed = &self.product.value - b * &self.x.value - a * &self.y.value + a * b;
            claimed.signum() != (&self.x.value - a).signum() * (&self.y.value - b).signum()
                && !claimed.is_zero()
        })?;
        let summands = [(self.product.term, IBig::ONE), (self.x.term, -&b), (self.y.term, -&a)];
        let product = terms.weighted_sum(summands, &a * &b);
        let (x, y) = (terms.offset(self.x.term, &-a), terms.offset(self.y.term, &-b));
        let [x, y, product] =
            [x, y, product].map(|term| [terms.le(Term::ZERO, term), terms.le(term, Term::ZERO)]);
        let quadrants = [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(x_sign, y_sign)| {
            let quadrant = terms.and(x[x_sign], y[y_sign]);
            terms.implies(quadrant, product[x_sign ^ y_sign])
        });
        Some(terms.all(quadrants))
    }
}
