//! Short constructors, and random elements together with points that they must hold.

use dashu_int::IBig;
use fastrand::Rng;
use lockstep_budget::Budget;
use lockstep_domains::{Constraint, Dim, Domain, LinearExpression, Point, Relation};

pub(crate) const DIMS: [Dim; 4] = [Dim(0), Dim(7), Dim(1000), Dim(u32::MAX)];
pub(crate) const X: Dim = DIMS[0];
pub(crate) const Y: Dim = DIMS[1];
pub(crate) const Z: Dim = DIMS[2];

/// Declares a test of each generic function for each domain.
macro_rules! for_every_domain {
    ($($law:ident),*) => {$(
        mod $law {
            #[test]
            fn intervals() {
                super::$law::<lockstep_domains::Intervals>();
            }
            #[test]
            fn octagons() {
                super::$law::<lockstep_domains::Octagon>();
            }
            #[test]
            fn polyhedra() {
                super::$law::<lockstep_domains::Polyhedron>();
            }
        }
    )*};
}
pub(crate) use for_every_domain;

pub(crate) fn create_test_budget() -> Budget<'static> {
    Budget::new(u64::MAX)
}

pub(crate) fn times(factor: impl Into<IBig>, dim: Dim) -> LinearExpression {
    LinearExpression::term(factor, dim)
}

pub(crate) fn from_constraints<D: Domain>(constraints: &[Constraint]) -> D {
    let mut element = D::top();
    element.guard_all(constraints, &create_test_budget());
    element
}

pub(crate) fn at<D: Domain>(point: &Point) -> D {
    from_constraints(
        &point
            .iter()
            .map(|(dim, value)| Constraint::equal(*dim, value.clone()))
            .collect::<Vec<_>>(),
    )
}

pub(crate) fn value(expression: &LinearExpression, point: &Point) -> IBig {
    expression.evaluate(|dim| point[&dim].clone())
}

pub(crate) fn satisfies(point: &Point, constraints: &[Constraint]) -> bool {
    constraints.iter().all(|constraint| constraint.holds(|dim| point[&dim].clone()))
}

/// Every point with coordinates from `-radius` to `radius`.
pub(crate) fn grid(dims: &[Dim], radius: i32) -> Vec<Point> {
    dims.iter().fold(vec![Point::new()], |points, &dim| {
        let line = |point| (-radius..=radius).map(move |value| with(point, dim, value.into()));
        points.iter().flat_map(line).collect()
    })
}

pub(crate) fn with(point: &Point, dim: Dim, value: IBig) -> Point {
    let mut changed = point.clone();
    changed.insert(dim, value);
    changed
}

/// A seeded source of test data.
pub(crate) struct Source {
    pub(crate) rng: Rng,
    /// One number in this many is at the edge of a machine type.
    extremes: u32,
}

impl Source {
    pub(crate) fn new(seed: u64) -> Self {
        Self { rng: Rng::with_seed(seed), extremes: [u32::MAX, u32::MAX, 6][(seed % 3) as usize] }
    }

    pub(crate) fn dim(&mut self) -> Dim {
        DIMS[self.rng.u32(..4) as usize]
    }

    pub(crate) fn number(&mut self, radius: i32) -> IBig {
        let small = IBig::from(self.rng.i32(-radius..=radius));
        if self.rng.u32(..self.extremes) > 0 {
            return small;
        }
        let edge = IBig::ONE << [31, 63, 64, 127][self.rng.u32(..4) as usize];
        if self.rng.bool() { small + edge } else { small - edge }
    }

    pub(crate) fn expression(&mut self) -> LinearExpression {
        let radius = self.rng.i32(1..=3);
        let terms: Vec<_> =
            (0..self.rng.u32(1..=3)).map(|_| (self.dim(), self.number(radius))).collect();
        LinearExpression::new(terms, self.number(4))
    }

    pub(crate) fn constraint(&mut self) -> Constraint {
        let relation = match self.rng.u32(..6) {
            0 => Relation::Equal,
            1 => Relation::NotEqual,
            _ => Relation::LessOrEqual,
        };
        Constraint::new(self.expression(), relation)
    }

    /// A join of points, or some constraints that touch a set of points.
    pub(crate) fn element<D: Domain>(&mut self) -> (D, Vec<Point>) {
        let points: Vec<Point> = (0..self.rng.u32(1..=5))
            .map(|_| DIMS.iter().map(|&dim| (dim, self.number(4))).collect())
            .collect();
        if self.rng.bool() {
            let hull = points
                .iter()
                .fold(D::bottom(), |hull, point| hull.join(&at(point), &create_test_budget()));
            return (hull, points);
        }
        let mut constraints = Vec::new();
        for _ in 0..self.rng.u32(..12) {
            let side = self.expression();
            let maximum = points.iter().map(|point| value(&side, point)).max();
            constraints.extend(maximum.map(|maximum| Constraint::at_most(side, maximum)));
        }
        (from_constraints(&constraints), points)
    }
}
