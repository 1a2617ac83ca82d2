//! The linear relations that some rows of integers all satisfy, by exact elimination.

use dashu_int::IBig;
use lockstep_budget::{Budget, Exhausted};

/// A basis of the vectors whose product with every row is zero. Each ends in another column, with a
/// positive entry, and is zero in the columns where the others end: so it gives that column in terms
/// of earlier, independent ones. They come in the order of those columns.
pub(crate) fn null_space(
    width: usize,
    rows: impl Iterator<Item = Vec<IBig>>,
    budget: &Budget,
) -> Result<Vec<Vec<IBig>>, Exhausted> {
    let unit = |column| (0..=column).map(|index| IBig::from(index == column)).collect::<Vec<_>>();
    let mut basis: Vec<_> = (0..width).map(unit).collect();
    for row in rows {
        budget.consume_steps(1 + (basis.len() * width) as u64 / 4)?;
        let mut pivot: Option<(Vec<IBig>, IBig)> = None;
        basis.retain_mut(|vector| {
            let error: IBig = vector.iter().zip(&row).map(|(a, b)| a * b).sum();
            match &pivot {
                _ if error.is_zero() => {}
                Some((other, its_error)) => eliminate(vector, &error, other, its_error),
                None => return pivot.replace((vector.clone(), error)).is_some(),
            }
            true
        });
        if pivot.is_some() {
            budget.consume_steps(2 * (basis.len() * width) as u64)?;
        }
    }
    Ok(basis)
}

/// Cancels a vector's error with a shorter one's, and keeps its entries small.
fn eliminate(vector: &mut [IBig], error: &IBig, other: &[IBig], its_error: &IBig) {
    vector.iter_mut().for_each(|entry| *entry *= its_error);
    vector.iter_mut().zip(other).for_each(|(entry, other)| *entry -= other * error);
    let sign = vector.last().map_or(IBig::ONE, IBig::signum);
    let divisor = common_divisor(vector) * sign;
    vector.iter_mut().for_each(|entry| *entry /= &divisor);
}

/// The greatest common divisor, which is zero if all the values are.
pub(crate) fn common_divisor(values: &[IBig]) -> IBig {
    values.iter().fold(IBig::ZERO, |divisor, value| lockstep_solver::gcd(&divisor, value))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_dependent_column_is_given_by_earlier_independent_ones() {
        let rows =
            (0..6).map(|i: i64| [1, i, 3 - 2 * i, i * i, i * (i - 1) / 2].map(IBig::from).into());
        let basis = null_space(5, rows, &Budget::new(u64::MAX)).unwrap();
        let expected = [vec![-3, 2, 1], vec![0, 1, 0, -1, 2]];
        assert_eq!(
            basis,
            expected.map(|vector| vector.into_iter().map(IBig::from).collect::<Vec<_>>())
        );
    }
}
