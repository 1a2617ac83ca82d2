//! glibc's `rand`: an additive lagged Fibonacci generator with lags 3 and 31.

const LONG_LAG: usize = 31;
const SHORT_LAG: usize = 3;
/// The number of values that seeding discards.
const WARM_UP_COUNT: usize = 310;

/// The state of `rand` and `random`, which share one sequence.
pub(super) struct Generator {
    words: [u32; LONG_LAG],
    index: usize,
}

impl Generator {
    pub(super) fn from_seed(seed: u32) -> Self {
        let mut word = i64::from(seed.max(1) as i32);
        let words = std::array::from_fn(|_| {
            let current = word as u32;
            word = (word * 16807).rem_euclid(i32::MAX.into());
            current
        });
        let mut generator = Self { words, index: 0 };
        (0..WARM_UP_COUNT).for_each(|_| _ = generator.generate_value());
        generator
    }

    pub(super) fn generate_value(&mut self) -> i64 {
        let front = (self.index + SHORT_LAG) % LONG_LAG;
        self.words[front] = self.words[front].wrapping_add(self.words[self.index]);
        self.index = (self.index + 1) % LONG_LAG;
        (self.words[front] >> 1).into()
    }
}
