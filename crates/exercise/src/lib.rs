//! The rules of "make it equivalent": the old version is locked, and a student edits the new one.
//!
//! `equivalent` alone is not a pass. It says nothing about an input that is dropped, set aside or
//! never finished with, and the new version can make any input one of those. An attempt passes only
//! if the report proves that it keeps out no input that the old version lets in.
//!
//! The rules need real reports, so their tests are the facade's, in `tests/facade/exercises.rs`.

use std::fmt;

use lockstep_report::{Options, Report, Scope, Status, Verdict, Witness};

use lockstep_tokens::split_tokens;

/// An exercise as it was set.
#[derive(Clone, Debug, PartialEq)]
pub struct Exercise {
    options: Options,
    scope: Scope,
}

impl Exercise {
    /// `baseline` is the report on the old version **against itself**, under the exercise's options.
    /// It says which entries and inputs an answer must cover. `None` if the old version was rejected.
    pub fn new(options: &Options, baseline: &Report) -> Option<Self> {
        Some(Self { options: options.clone(), scope: baseline.scope.clone()? })
    }

    /// Judges the report on the old version against an attempt, which was made under `options`.
    /// A partial report never passes wrongly, but may fail for want of a proof that is still to come.
    ///
    /// # Errors
    ///
    /// The first thing that the student should mend.
    pub fn check_submission(
        &self,
        options: &Options,
        report: &Report,
    ) -> Result<(), RejectionReason> {
        self.check_options(options)?;
        let scope = report.scope.as_ref().filter(|_| report.verdict != Verdict::Error);
        let scope = scope.ok_or(RejectionReason::InvalidCode)?;
        self.check_scope(scope)?;
        match report.verdict {
            Verdict::Equivalent => check_caveats(report, scope),
            Verdict::Different => Err(RejectionReason::Differs(input_of(report.witness.as_ref()))),
            Verdict::Unknown | Verdict::Error => Err(RejectionReason::Undecided),
        }
    }

    /// The other options choose how to look for an answer, and cannot change it.
    fn check_options(&self, used: &Options) -> Result<(), RejectionReason> {
        let set = &self.options;
        let adds = |set: &[String], used: &[String]| used.iter().any(|item| !set.contains(item));
        let changes = [
            (adds(&set.assume, &used.assume), "assumptions"),
            (adds(&set.pure, &used.pure), "pure functions"),
            (set.define != used.define, "macros"),
            (set.headers != used.headers, "headers"),
            (set.reference != used.reference, "reference option"),
            (set.ints != used.ints, "integer model"),
            (set.entry != used.entry, "entry"),
        ];
        let changed = changes.into_iter().find(|(is_changed, _)| *is_changed);
        changed.map_or(Ok(()), |(_, option)| Err(RejectionReason::ChangedOption(option)))
    }

    fn check_scope(&self, scope: &Scope) -> Result<(), RejectionReason> {
        if scope.new.assumes {
            return Err(RejectionReason::Assumes);
        }
        for expected in &self.scope.entries {
            let entry = scope.entries.iter().find(|entry| entry.name == expected.name);
            let entry =
                entry.ok_or_else(|| RejectionReason::MissingFunction(expected.name.clone()))?;
            if let Some(input) = expected.inputs.iter().find(|input| !entry.inputs.contains(input))
            {
                return Err(RejectionReason::ChangedInput(input.name.clone()));
            }
        }
        Ok(())
    }
}

/// The functions of `old` that an answer must match one by one, because its `main` reads no input
/// and so tests each on a few values at most. They are all that `main` or another file can call.
///
/// `baseline` is as for [`Exercise::new`]. The list is empty if `options` names the entry.
pub fn list_demonstrated_functions(old: &str, options: &Options, baseline: &Report) -> Vec<String> {
    let main =
        baseline.scope.iter().flat_map(|scope| &scope.entries).find(|entry| entry.name == "main");

    if options.entry.is_some() || main.is_none_or(|main| main.reads_input) {
        return Vec::new();
    }
    let main = baseline.functions.iter().find(|function| function.name == "main");
    let mut names = main.map(|main| main.calls.clone()).unwrap_or_default();
    for name in list_extern_definitions(old) {
        names.extend((!names.iter().any(|known| known == name)).then(|| name.to_owned()));
    }
    names.retain(|name| name != "main");
    names
}

/// The functions that `text` defines without `static`. A report lists only those that `main` reaches.
fn list_extern_definitions(text: &str) -> Vec<&str> {
    let (mut names, mut depth, mut previous) = (Vec::new(), 0, "");
    let (mut name, mut is_static) = ("", false);
    for token in split_tokens(text) {
        match token {
            "static" if depth == 0 => is_static = true,
            "(" if depth == 0 => name = previous,
            "{" if depth == 0 && previous == ")" && !is_static => names.push(name),
            _ => {}
        }
        depth += i32::from(["(", "{"].contains(&token)) - i32::from([")", "}"].contains(&token));
        is_static &= depth != 0 || ![";", "}"].contains(&token);
        previous = token;
    }
    names
}

/// What was seen to go wrong comes before what could not be proved.
///
/// The old version's overflow is no fault of the student's. But a witness of it is only one input,
/// and does not show that the new version overflows on no other, so that needs its own proof.
/// Which inputs overlap is not up to the student, so an open `aliasing` question is no obstacle.
fn check_caveats(report: &Report, scope: &Scope) -> Result<(), RejectionReason> {
    let overflow =
        report.overflow.witness.as_ref().filter(|witness| witness.old.overflow_line.is_none());
    if let Some(line) = overflow.and_then(|witness| witness.new.overflow_line) {
        Err(RejectionReason::Overflows { input: input_of(overflow), line })
    } else if report.aliasing.status == Status::Differs {
        Err(RejectionReason::DiffersOnOverlap(input_of(report.aliasing.witness.as_ref())))
    } else if report.allocation.status == Status::Differs {
        Err(RejectionReason::DiffersOnAllocationFailure)
    } else if report.state.status == Status::Differs {
        Err(RejectionReason::DiffersLater)
    } else if report.termination.status != Status::Same {
        Err(RejectionReason::MayNotFinish)
    } else if scope.new.overflows_alone {
        Err(RejectionReason::MayOverflow)
    } else if report.state.status != Status::Same {
        Err(RejectionReason::MayDifferLater)
    } else {
        Ok(())
    }
}

fn input_of(witness: Option<&Witness>) -> String {
    witness.map(|witness| witness.assignments.join(", ")).unwrap_or_default()
}

/// Why an attempt has not passed. It displays as sentences for a student, with code in backticks.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RejectionReason {
    /// This option, in words, is not as the exercise set it.
    ChangedOption(&'static str),
    /// The code has an error.
    InvalidCode,
    /// The new version makes an assumption.
    Assumes,
    /// This entry is no longer compared.
    MissingFunction(String),
    /// This input has gone, or ranges over other values.
    ChangedInput(String),
    /// The outcomes differ on this input, which is empty if there is nothing to choose.
    Differs(String),
    /// Only the new version overflows.
    Overflows {
        /// The input on which it does.
        input: String,
        /// Where.
        line: u32,
    },
    /// The outcomes differ on this input, whose pointers overlap.
    DiffersOnOverlap(String),
    /// The outcomes differ when an allocation fails.
    DiffersOnAllocationFailure,
    /// A later call differs.
    DiffersLater,
    /// There is no verdict.
    Undecided,
    /// It is not proved that both finish on the same inputs.
    MayNotFinish,
    /// It is not proved that the new version overflows only where the old one does.
    MayOverflow,
    /// It is not proved that later calls agree.
    MayDifferLater,
}

impl RejectionReason {
    /// Whether the attempt may be right, and only a proof is lacking.
    pub fn is_unproved(&self) -> bool {
        matches!(
            self,
            Self::Undecided | Self::MayNotFinish | Self::MayOverflow | Self::MayDifferLater
        )
    }
}

impl fmt::Display for RejectionReason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let with = |input: &str| match input {
            "" => String::new(),
            _ => format!(" with `{input}`"),
        };
        formatter.write_str(&match self {
            Self::ChangedOption(option) => {
                format!(
                    "Changing the {option} changes the question. Put that option back as it was."
                )
            }
            Self::InvalidCode => "The code has an error. Mend that first.".into(),
            Self::Assumes => "Your version makes an assumption, which hides inputs instead of \
                handling them. Take it out; any that the old version makes still applies."
                .into(),
            Self::MissingFunction(name) => {
                format!(
                    "`{name}` is not being compared. Your version must define it, by that name."
                )
            }
            Self::ChangedInput(name) => format!(
                "Your version must take every value of `{name}` that the old one takes. \
                 Declare it as the old version does."
            ),
            Self::Differs(input) => format!("The versions still differ{}.", with(input)),
            Self::Overflows { input, line } => format!(
                "Your version overflows at line {line}{}, and the old one does not.",
                with(input)
            ),
            Self::DiffersOnOverlap(input) => {
                format!("The versions still differ when pointers overlap{}.", with(input))
            }
            Self::DiffersOnAllocationFailure => "The versions still differ when an allocation fails. Handle that as the old version does.".into(),
Self::DiffersLater => "The first call agrees, but a later one does not. \
                Look at what each version remembers between calls."
                .into(),
            Self::Undecided => "Lockstep found no difference, but no proof either. \
                Give it more time, or try a simpler version."
                .into(),
            Self::MayNotFinish => "The results agree, but Lockstep cannot show that your version \
                finishes exactly when the old one does. Keep your loops closer to the old ones."
                .into(),
            Self::MayOverflow => "The results agree, but Lockstep cannot show that your version \
                never overflows where the old one does not. Try unsigned or wider arithmetic."
                .into(),
            Self::MayDifferLater => "The first call agrees, but Lockstep cannot show that later \
                ones do. Keep the same global and static variables as the old version."
                .into(),
        })
    }
}
