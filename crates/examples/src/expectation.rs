//! The value of a block's `expect` key.

use std::fmt;
use std::str::FromStr;

use lockstep_report::{AssumptionKind, Verdict};

const VERDICTS: [(&str, Verdict); 4] = [
    ("equivalent", Verdict::Equivalent),
    ("different", Verdict::Different),
    ("unknown", Verdict::Unknown),
    ("error", Verdict::Error),
];

const CAVEATS: [(&str, Caveat); 12] = [
    ("termination", Caveat::Termination),
    ("overflow", Caveat::Overflow),
    ("aliasing", Caveat::Aliasing),
    ("state", Caveat::State),
    ("allocation", Caveat::Assumption(AssumptionKind::Allocation)),
    ("globals", Caveat::Assumption(AssumptionKind::Globals)),
    ("arrays", Caveat::Assumption(AssumptionKind::Arrays)),
    ("callbacks", Caveat::Assumption(AssumptionKind::Callbacks)),
    ("types", Caveat::Assumption(AssumptionKind::Types)),
    ("order", Caveat::Assumption(AssumptionKind::Order)),
    ("undefined", Caveat::Assumption(AssumptionKind::Undefined)),
    ("headers", Caveat::Assumption(AssumptionKind::Headers)),
];

/// The answer that a block's author expects.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Expectation {
    /// The verdict.
    pub verdict: Verdict,
    /// After `different when`: exactly the inputs on which the versions differ.
    pub when: Option<String>,
    /// After `equivalent unless`: a caveat that the headline must carry.
    pub unless: Option<Caveat>,
}

/// A side question or an assumption that qualifies an `equivalent` verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Caveat {
    /// It is not proved that both versions finish on the same inputs.
    Termination,
    /// They are seen to differ on an input that overflows.
    Overflow,
    /// They are seen to differ when pointer arguments overlap.
    Aliasing,
    /// It is not proved that later calls agree.
    State,
    /// The report lists an assumption of this kind.
    Assumption(AssumptionKind),
}

impl FromStr for Expectation {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let (verdict, rest) = split_first_word(text);
        let verdict = find_value(&VERDICTS, verdict, "a verdict")?;
        let unqualified = Self { verdict, when: None, unless: None };
        match (verdict, split_first_word(rest)) {
            (_, ("", _)) => Ok(unqualified),
            (Verdict::Different, ("when", "")) => Err("expected a region after `when`".into()),
            (Verdict::Different, ("when", region)) => {
                Ok(Self { when: Some(region.to_owned()), ..unqualified })
            }
            (Verdict::Equivalent, ("unless", question)) => Ok(Self {
                unless: Some(find_value(&CAVEATS, question, "a side question or an assumption")?),
                ..unqualified
            }),
            _ => Err(format!(
                "`{rest}` cannot follow `{unqualified}`; \
                 write `different when REGION` or `equivalent unless QUESTION`"
            )),
        }
    }
}

impl fmt::Display for Expectation {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(get_name(&VERDICTS, self.verdict))?;
        if let Some(region) = &self.when {
            write!(formatter, " when {region}")?;
        }
        if let Some(caveat) = self.unless {
            write!(formatter, " unless {}", get_name(&CAVEATS, caveat))?;
        }
        Ok(())
    }
}

fn split_first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    let (word, rest) = text.split_once(char::is_whitespace).unwrap_or((text, ""));
    (word, rest.trim_start())
}

fn find_value<T: Copy>(table: &[(&str, T)], word: &str, kind: &str) -> Result<T, String> {
    table.iter().find(|(name, _)| *name == word).map(|&(_, value)| value).ok_or_else(|| {
        let names: Vec<_> = table.iter().map(|(name, _)| *name).collect();
        format!("expected {kind} ({}), found `{word}`", names.join(", "))
    })
}

fn get_name<T: PartialEq>(table: &[(&'static str, T)], expected_value: T) -> &'static str {
    table.iter().find(|(_, value)| *value == expected_value).map_or("", |(name, _)| name)
}
