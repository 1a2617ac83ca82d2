//! What a quiz or an exercise remembers, beside the pair.

use lockstep_report::{Judgement, Replay, Verdict};

use lockstep_share::link::Mode;

use super::exercise::ExerciseProgress;

/// What a comparison is being used for, and how far that has come.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Lesson {
    /// Ordinary work.
    #[default]
    None,
    /// The answer waits for a guess.
    Quiz(Quiz),
    /// The new version is to be made equivalent.
    Exercise(ExerciseProgress),
}

/// A quiz on the present pair.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Quiz {
    /// Whether the answer is on show.
    pub is_revealed: bool,
    /// What the class said of the present text, if anything.
    pub guess: Option<Verdict>,
    /// The inputs that were tried on the present text, in order.
    pub attempts: Vec<Attempt>,
}

/// An input that was tried in search of a difference.
#[derive(Clone, Debug, PartialEq)]
pub struct Attempt {
    /// What it showed.
    pub judgement: Judgement,
    /// The same in words, with the input.
    pub sentence: String,
}

/// What a class can do in a quiz.
#[derive(Debug)]
pub enum Move {
    /// Say what the verdict is.
    Guess(Verdict),
    /// Run an input, with this result for each entry.
    Try(Vec<Attempt>),
    /// Ask for the answer, having tried.
    GiveUp,
    /// Hide the answer again.
    Restart,
}

impl Lesson {
    /// A lesson at its start.
    pub fn from_mode(mode: Mode) -> Self {
        match mode {
            Mode::None => Self::None,
            Mode::Quiz => Self::Quiz(Quiz::default()),
            Mode::Exercise | Mode::Assignment => {
                Self::Exercise(ExerciseProgress::new(mode == Mode::Assignment))
            }
        }
    }

    /// As much of it as travels in a link.
    pub fn mode(&self) -> Mode {
        match self {
            Self::None => Mode::None,
            Self::Quiz(_) => Mode::Quiz,
            Self::Exercise(progress) if progress.hides_old_version => Mode::Assignment,
            Self::Exercise(_) => Mode::Exercise,
        }
    }

    /// Clears what was about the previous text. A revealed answer stays revealed, unless the edit
    /// `is_replacement`, which poses a new question.
    pub(super) fn note_edit(&mut self, is_replacement: bool) {
        match self {
            Self::None => {}
            Self::Quiz(quiz) => {
                *quiz =
                    Quiz { is_revealed: quiz.is_revealed && !is_replacement, ..Quiz::default() };
            }
            Self::Exercise(progress) => progress.clear_reports(),
        }
    }
}

impl Attempt {
    /// What came of running an input.
    pub fn from_replay(replay: &Replay) -> Self {
        let sentence = match replay.assignments.join(", ") {
            input if input.is_empty() => replay.headline.clone(),
            input => format!("With `{input}`. {}", replay.headline),
        };
        Self { judgement: replay.judgement, sentence }
    }

    /// The same attempt, with the name of the entry that it ran.
    pub fn name_entry(self, entry: &str) -> Self {
        Self { sentence: format!("`{entry}`: {}", self.sentence), ..self }
    }
}

impl Quiz {
    pub(super) fn apply(&mut self, step: Move) {
        match step {
            Move::Guess(guess) => (self.guess, self.is_revealed) = (Some(guess), true),
            Move::Try(mut attempts) => {
                // An input need only suit one of the entries.
                let has_run = |attempt: &Attempt| attempt.judgement != Judgement::Error;
                if attempts.iter().any(has_run) {
                    attempts.retain(has_run);
                }
                self.is_revealed |=
                    attempts.iter().any(|attempt| attempt.judgement == Judgement::Different);
                // An input error is displayed only until the next try.
                self.attempts.retain(|earlier| has_run(earlier) && !attempts.contains(earlier));
                self.attempts.extend(attempts);
            }
            Move::GiveUp => self.is_revealed |= self.has_tried(),
            Move::Restart => *self = Self::default(),
        }
    }

    /// Whether some input has been run.
    pub fn has_tried(&self) -> bool {
        self.attempts.iter().any(|attempt| attempt.judgement != Judgement::Error)
    }

    /// How the class did, given the verdict of a check that has ended.
    pub fn remark(&self, verdict: Option<Verdict>) -> &'static str {
        if self.attempts.iter().any(|attempt| attempt.judgement == Judgement::Different) {
            return "You found an input that tells them apart.";
        }
        match (self.guess, verdict) {
            (None, _) | (_, None | Some(Verdict::Error)) => "",
            (_, Some(Verdict::Unknown)) => "Lockstep cannot tell whether your guess is right.",
            (guess, verdict) if guess == verdict => "Your guess was right.",
            (Some(Verdict::Equivalent), _) => "You guessed equivalent, but they differ.",
            _ => "You guessed different, but they are equivalent.",
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn attempt(judgement: Judgement) -> Move {
        Move::Try(vec![Attempt { judgement, sentence: String::new() }])
    }

    #[test]
    fn giving_up_needs_an_input_that_ran() {
        let mut quiz = Quiz::default();
        for step in [Move::GiveUp, attempt(Judgement::Error), Move::GiveUp] {
            quiz.apply(step);
        }
        quiz.apply(attempt(Judgement::Same));
        assert!(!quiz.is_revealed && quiz.attempts.len() == 1);
        quiz.apply(Move::GiveUp);
        assert!(quiz.is_revealed);
    }

    #[test]
    fn only_an_input_that_differs_ends_the_search() {
        let mut quiz = Quiz::default();
        quiz.apply(attempt(Judgement::SetAside));
        assert!(!quiz.is_revealed);
        quiz.apply(attempt(Judgement::Different));
        assert!(quiz.is_revealed);
    }

    #[test]
    fn input_for_one_of_two_entries_is_not_an_error() {
        let mut quiz = Quiz::default();
        let attempts = [Judgement::Error, Judgement::Same]
            .map(|judgement| Attempt { judgement, sentence: String::new() });
        quiz.apply(Move::Try(attempts.to_vec()));
        assert_eq!(quiz.attempts, attempts[1..]);
    }

    #[test]
    fn a_guess_is_not_marked_against_unknown() {
        let mut quiz = Quiz::default();
        quiz.apply(Move::Guess(Verdict::Different));
        assert!(quiz.remark(Some(Verdict::Different)).contains("was right"));
        assert!(quiz.remark(Some(Verdict::Unknown)).contains("cannot tell"));
        assert_eq!(quiz.remark(None), "");
    }
}
