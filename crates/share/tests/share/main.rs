//! The crate, as its callers use it.

mod links;
mod markdown;

use fastrand::Rng;

fn pick<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[below(random, choices.len())]
}

fn below(random: &mut Rng, end: usize) -> usize {
    random.u32(..end as u32) as usize
}

/// Up to `most` of the pieces, in any order.
fn jumble(random: &mut Rng, pieces: &[&str], most: u32) -> String {
    (0..random.u32(..=most)).map(|_| pick(random, pieces)).collect()
}
