//! Pairs the statements of two versions, in order: their heaviest common subsequence.
//!
//! The correlating program, the points and the stepper all pair statements this way. Each says
//! what an item is, and how alike two are.

use std::ops::Range;

use lockstep_budget::{Budget, Exhausted};

/// Ranges that need a larger table than this are cut in the middle, and aligned by halves.
const MAX_CELL_COUNT: usize = 1 << 20;

/// Something that can be paired with its like in the other version.
pub trait Item {
    /// Whether it is the same as `other`, so that no other partner could be better.
    fn is_identical(&self, other: &Self) -> bool;

    /// How much is gained by pairing it with `other`. Zero if the two must not be paired.
    fn score_similarity(&self, other: &Self) -> u64;

    /// The cost of one comparison, relative to that of a single statement.
    fn get_size(&self) -> usize {
        1
    }
}

/// The indices in `old` and in `new` of the items that are paired. Both increase.
pub fn align<T: Item>(
    old: &[T],
    new: &[T],
    budget: &Budget<'_>,
) -> Result<Vec<(usize, usize)>, Exhausted> {
    let mut aligner = Aligner { old, new, budget, pairs: Vec::new() };
    aligner.align_ranges(0..old.len(), 0..new.len())?;
    aligner.pairs.sort_unstable();
    Ok(aligner.pairs)
}

struct Aligner<'a, T> {
    old: &'a [T],
    new: &'a [T],
    budget: &'a Budget<'a>,
    pairs: Vec<(usize, usize)>,
}

impl<T: Item> Aligner<'_, T> {
    fn align_ranges(
        &mut self,
        mut old: Range<usize>,
        mut new: Range<usize>,
    ) -> Result<(), Exhausted> {
        while !old.is_empty()
            && !new.is_empty()
            && self.old[old.start].is_identical(&self.new[new.start])
        {
            self.pairs.extend(old.next().zip(new.next()));
        }
        while !old.is_empty()
            && !new.is_empty()
            && self.old[old.end - 1].is_identical(&self.new[new.end - 1])
        {
            self.pairs.extend(old.next_back().zip(new.next_back()));
        }
        if old.len().saturating_mul(new.len()) <= MAX_CELL_COUNT {
            return self.align_by_table(old, new);
        }
        let (old_middle, new_middle) = (old.start.midpoint(old.end), new.start.midpoint(new.end));
        self.align_ranges(old.start..old_middle, new.start..new_middle)?;
        self.align_ranges(old_middle..old.end, new_middle..new.end)
    }

    fn align_by_table(
        &mut self,
        old_range: Range<usize>,
        new_range: Range<usize>,
    ) -> Result<(), Exhausted> {
        let (old, new) = (&self.old[old_range.clone()], &self.new[new_range.clone()]);
        let width = new.len() + 1;
        // The cell for `(i, j)` holds the best total score of `old[i..]` and `new[j..]`.
        let mut totals = vec![0; (old.len() + 1) * width];
        for (i, a) in old.iter().enumerate().rev() {
            self.budget.consume_steps((a.get_size() * width) as u64 / 8)?;
            for (j, b) in new.iter().enumerate().rev() {
                let cell = i * width + j;
                let paired = totals[cell + width + 1] + a.score_similarity(b);
                totals[cell] = paired.max(totals[cell + 1]).max(totals[cell + width]);
            }
        }
        let (mut i, mut j) = (0, 0);
        while let (Some(a), Some(b)) = (old.get(i), new.get(j)) {
            let (cell, score) = (i * width + j, a.score_similarity(b));
            if score > 0 && totals[cell] == totals[cell + width + 1] + score {
                self.pairs.push((old_range.start + i, new_range.start + j));
                (i, j) = (i + 1, j + 1);
            } else if totals[cell] == totals[cell + width] {
                i += 1;
            } else {
                j += 1;
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Letters are alike if they differ only in case.
    impl Item for u8 {
        fn is_identical(&self, other: &Self) -> bool {
            self == other
        }

        fn score_similarity(&self, other: &Self) -> u64 {
            u64::from(self.eq_ignore_ascii_case(other)) + 9 * u64::from(self == other)
        }
    }

    fn align_text(old: &str, new: &str) -> Vec<(usize, usize)> {
        align(old.as_bytes(), new.as_bytes(), &Budget::new(u64::MAX)).unwrap()
    }

    #[test]
    fn edited_items_are_paired_between_identical_ones() {
        assert_eq!(align_text("abxc", "aBc"), [(0, 0), (1, 1), (3, 2)]);
    }

    #[test]
    fn one_identical_item_outweighs_two_similar_ones() {
        assert_eq!(align_text("abc", "cAB"), [(2, 0)]);
    }

    #[test]
    fn long_sequences_are_aligned_by_halves() {
        let pairs = align_text(&"ab".repeat(600), &"AB".repeat(600));
        assert!(pairs.into_iter().eq((0..1200).zip(0..1200)));
    }

    #[test]
    fn exhausted_budget_ends_alignment() {
        assert!(align(&[b'a'; 100], &[b'b'; 100], &Budget::new(10)).is_err());
    }
}
