//! The random choices behind one case, kept so that the case can be made again from fewer of them.
//!
//! Generators are written so that 0 is the simplest choice. Any list of numbers then gives a
//! well-formed case, and shrinking needs to know nothing about C.

use std::ops::Range;

use fastrand::Rng;

/// A source of choices that records them.
pub(crate) struct Choices {
    source: Source,
    pub(crate) made: Vec<u32>,
    /// The runs of choices that each made one part, such as a statement. Inner ones come first.
    pub(crate) spans: Vec<Range<usize>>,
}

enum Source {
    Random(Rng),
    /// These, and then zeros.
    Replay(Vec<u32>),
}

impl Choices {
    pub(crate) fn from_seed(seed: u64) -> Self {
        Self::new(Source::Random(Rng::with_seed(seed)))
    }

    pub(crate) fn replaying(choices: Vec<u32>) -> Self {
        Self::new(Source::Replay(choices))
    }

    fn new(source: Source) -> Self {
        Self { source, made: Vec::new(), spans: Vec::new() }
    }

    pub(crate) fn below(&mut self, count: u32) -> u32 {
        let choice = match &mut self.source {
            Source::Random(rng) => rng.u32(..count),
            Source::Replay(choices) => {
                choices.get(self.made.len()).map_or(0, |recorded| recorded % count)
            }
        };
        self.made.push(choice);
        choice
    }

    /// True this many times in 100. False is the simpler.
    pub(crate) fn percent(&mut self, chance: u32) -> bool {
        self.below(100) >= 100 - chance
    }

    pub(crate) fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.below(items.len() as u32) as usize].clone()
    }

    /// Ends the span that began when `start` choices had been made.
    pub(crate) fn close_span(&mut self, start: usize) {
        self.spans.push(start..self.made.len());
    }
}
