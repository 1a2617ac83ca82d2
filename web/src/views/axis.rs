//! The integers that stand along one side of a picture of the inputs.
//!
//! Every cell is one integer, never a sample of many, so its colour is exactly true of it. To show
//! both 5 and 5,000 the axis is broken: it has a run of integers around each value that matters.

use std::ops::RangeInclusive;

use crate::order;

/// The cells that one anchor needs: itself, its two neighbours and a break.
pub const CELLS_PER_ANCHOR: usize = 4;

/// The cells of an axis in rising order. `None` is a break, which stands for several integers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Axis(pub Vec<Option<i128>>);

impl Axis {
    /// About `length` cells within `range`, around as many of `anchors` as fit.
    pub fn around(anchors: &[i128], range: &RangeInclusive<i128>, length: usize) -> Self {
        let mut values = Vec::new();
        for &anchor in anchors.iter().chain(anchors.is_empty().then_some(&0)) {
            let anchor = anchor.min(*range.end()).max(*range.start());
            if values.len() < ((length + 1) / CELLS_PER_ANCHOR).max(1) && !values.contains(&anchor)
            {
                values.push(anchor);
            }
        }
        order::sort(&mut values, |&value| value);
        let mut axis = Self::from_values(&values);
        loop {
            let neighbours =
                values.iter().flat_map(|value| [value.checked_sub(1), value.checked_add(1)]);
            let neighbours: Vec<_> =
                neighbours.flatten().filter(|value| range.contains(value)).collect();
            values = order::distinct([values, neighbours].concat(), |&value| value);
            let wider = Self::from_values(&values);
            if wider.0.len() > length || wider == axis {
                return axis;
            }
            axis = wider;
        }
    }

    /// `values` rise.
    fn from_values(values: &[i128]) -> Self {
        let mut cells: Vec<Option<i128>> = Vec::new();
        for &value in values {
            match cells.last().and_then(|&last| Some(value.abs_diff(last?))) {
                Some(2) => cells.push(Some(value - 1)),
                Some(3..) => cells.push(None),
                _ => {}
            }
            cells.push(Some(value));
        }
        Self(cells)
    }

    /// The cell that holds a value.
    pub fn position(&self, value: i128) -> Option<usize> {
        self.0.iter().position(|&cell| cell == Some(value))
    }

    /// The value in the next cell up or down, or past the last cell the next integer in `range`.
    pub fn beside(&self, value: i128, is_up: bool, range: &RangeInclusive<i128>) -> i128 {
        let mut values = self.0.iter().flatten().copied();
        let (displayed, next) = match is_up {
            true => (values.find(|&cell| cell > value), value.checked_add(1)),
            false => (values.rfind(|&cell| cell < value), value.checked_sub(1)),
        };
        displayed.or(next.filter(|next| range.contains(next))).unwrap_or(value)
    }

    /// Labels more cells, as far as no two labels touch. `width` is a label's width in cells.
    /// The `priority_labels` values go first, and then round ones at even distances.
    pub fn label(
        &self,
        labelled: &mut Vec<i128>,
        priority_labels: &[i128],
        width: impl Fn(i128) -> f64,
    ) {
        let unit =
            |value| [1, 2, 5].into_iter().find(|&unit| unit as f64 >= width(value)).unwrap_or(10);
        let multiples = self.0.iter().flatten().copied().filter(|&value| value % unit(value) == 0);
        for value in priority_labels.iter().copied().chain(multiples) {
            let Some(position) = self.position(value) else { continue };
            let is_clear = |&other: &i128| {
                let distance =
                    self.position(other).map_or(usize::MAX, |index| index.abs_diff(position));
                distance as f64 >= (width(value) + width(other)) / 2.0
            };
            if labelled.iter().all(is_clear) {
                labelled.push(value);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const ALL: RangeInclusive<i128> = i128::MIN..=i128::MAX;

    fn text(axis: &Axis) -> String {
        let cells = axis.0.iter().map(|cell| cell.map_or("…".into(), |value| value.to_string()));
        cells.collect::<Vec<_>>().join(" ")
    }

    #[test]
    fn values_that_are_far_apart_each_get_a_run() {
        assert_eq!(text(&Axis::around(&[5000, 1], &ALL, 8)), "0 1 2 … 4999 5000 5001");
        assert_eq!(text(&Axis::around(&[3, 7], &ALL, 9)), "1 2 3 4 5 6 7 8 9");
    }

    #[test]
    fn an_axis_stays_within_its_type() {
        assert_eq!(text(&Axis::around(&[256], &(0..=255), 4)), "252 253 254 255");
        assert_eq!(text(&Axis::around(&[], &(0..=1), 21)), "0 1");
        assert_eq!(Axis::around(&[i128::MIN, i128::MAX], &ALL, 9).0.len(), 9);
    }

    #[test]
    fn a_move_skips_a_break_and_goes_on_past_the_end() {
        let axis = Axis::around(&[1, 50], &(0..=52), 7);
        let up = |value| axis.beside(value, true, &(0..=52));
        assert_eq!([up(2), up(51), up(52)], [49, 52, 52]);
        assert_eq!(axis.beside(0, false, &(0..=52)), 0);
    }

    #[test]
    fn labels_never_touch() {
        let (axis, mut labelled) = (Axis::around(&[7], &ALL, 13), Vec::new());
        axis.label(&mut labelled, &[7, 99], |_| 3.0);
        assert_eq!(labelled, [7, 10]);
    }
}
