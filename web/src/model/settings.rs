//! The options as a form: each one's name, help and control.
//!
//! A setting reads and writes its option through the JSON form, so a new option needs one row here.

use lockstep_report::Options;
use serde_json::{Value, json};

/// The longest time-out that the page offers, in seconds.
pub const MAX_TIMEOUT_SECONDS: f64 = 3600.0;

/// One option, as the user meets it.
#[derive(Debug, PartialEq)]
pub struct Setting {
    key: &'static str,
    /// Its label.
    pub name: &'static str,
    /// How it is chosen.
    pub control: Control,
    /// A line on what it does, with code between backticks.
    pub help: &'static str,
}

/// How an option is chosen.
#[derive(Debug, PartialEq)]
pub enum Control {
    /// From values, each with its label. The empty value leaves the choice to Lockstep.
    Menu(&'static [(&'static str, &'static str)]),
    /// By a checkbox, whose text is `true` or empty.
    Flag,
    /// By typing a name, or nothing.
    Name,
    /// By typing a list, one item a line, such as this one.
    Lines(&'static str),
    /// By typing a positive number of seconds.
    Seconds,
    /// By typing a whole number in this range, or nothing for the default.
    Count(u64, u64),
}

/// The options that anyone may want.
pub const COMMON: [Setting; 7] = [
    Setting {
        key: "entry",
        name: "Entry",
        control: Control::Name,
        help: "The function to compare. By default `main`, or each one that other code can call.",
    },
    Setting {
        key: "assume",
        name: "Assumptions",
        control: Control::Lines("n >= 0"),
        help: "Conditions on the inputs, one a line. Other inputs are left out.",
    },
    Setting {
        key: "reference",
        name: "Reference",
        control: Control::Flag,
        help: "The old version is the model answer. Inputs that it cannot handle are left out.",
    },
    Setting {
        key: "ints",
        name: "Integers",
        control: Control::Menu(&[
            ("c", "Standard C"),
            ("wrap", "Wrapping"),
            ("ideal", "Unbounded"),
        ]),
        help: "Standard C sets aside the inputs on which a signed integer overflows.",
    },
    Setting {
        key: "engine",
        name: "Engine",
        control: Control::Menu(&[
            ("auto", "All engines"),
            ("summaries", "Summaries"),
            ("correlate", "Correlation"),
            ("speculate", "Speculation"),
            ("induction", "Induction"),
            ("bounded", "Bounded model checking"),
            ("testing", "Testing"),
        ]),
        help: "The method. Choose one to see what it can do alone.",
    },
    Setting {
        key: "domain",
        name: "Domain",
        control: Control::Menu(&[
            ("", "Cheapest that decides"),
            ("interval", "Intervals"),
            ("octagon", "Octagons"),
            ("polyhedra", "Polyhedra"),
        ]),
        help: "What correlation can say: `x ≤ 9`, also `i′ = i + 1`, or also `z′ = 5·z`.",
    },
    Setting {
        key: "timeout",
        name: "Time limit",
        control: Control::Seconds,
        help: "In seconds. What is known by then is still true.",
    },
];

/// The parameters of the papers' methods, and the rest.
pub const ADVANCED: [Setting; 10] = [
    Setting {
        key: "refine",
        name: "Refinement",
        control: Control::Menu(&[("eager", "On demand"), ("never", "Never")]),
        help: "Whether summaries look inside the calls and loops that they skipped.",
    },
    Setting {
        key: "unwind",
        name: "Unwinding",
        control: Control::Count(0, u32::MAX as u64),
        help: "The iterations of a changed loop that summaries follow before they refine.",
    },
    Setting {
        key: "match",
        name: "Matched variables",
        control: Control::Lines("old=new"),
        help: "Variables that correlation should compare though their names differ.",
    },
    Setting {
        key: "partition",
        name: "Partitioning",
        control: Control::Menu(&[("on", "By equal variables"), ("off", "Off")]),
        help: "Whether correlation joins the cases in which the same variables are equal.",
    },
    Setting {
        key: "widening",
        name: "Widening",
        control: Control::Menu(&[("equivalence", "By equal variables"), ("guards", "By guards")]),
        help: "Which cases are widened together at the head of a loop.",
    },
    Setting {
        key: "window",
        name: "Window",
        control: Control::Count(1, 64),
        help: "The steps that speculation shares out between the versions at a time.",
    },
    Setting {
        key: "partition_every",
        name: "Partition every",
        control: Control::Count(1, u32::MAX as u64),
        help: "After how many windows speculation partitions.",
    },
    Setting {
        key: "pure",
        name: "Pure functions",
        control: Control::Lines("lookup"),
        help: "External functions with no effect, whose calls are not compared.",
    },
    Setting {
        key: "define",
        name: "Macros",
        control: Control::Lines("SIZE=8"),
        help: "Defined before either version is read, as by a compiler’s `-D`.",
    },
    Setting {
        key: "steps",
        name: "Step limit",
        // The largest number that crosses JavaScript unharmed.
        control: Control::Count(1, (1 << 53) - 1),
        help: "A limit on the work that gives the same answer on every machine.",
    },
];

/// The options that say what is being asked. The others say only how to look for the answer.
const QUERY_KEYS: [&str; 7] = ["entry", "assume", "reference", "ints", "pure", "define", "headers"];

impl Setting {
    /// What its control shows.
    pub fn read(&self, options: &Options) -> String {
        format_value(&json!(options)[self.key])
    }

    /// `options` with this one set to `text`. A number is clamped to its range.
    ///
    /// # Errors
    ///
    /// A sentence on what the control accepts.
    pub fn write(&self, options: &Options, text: &str) -> Result<Options, &'static str> {
        let mut fields = json!(options);
        fields[self.key] = match self.control {
            _ if text.is_empty() => json!(Options::default())[self.key].take(),
            Control::Menu(_) | Control::Name => text.into(),
            Control::Flag => true.into(),
            Control::Lines(_) => text.split('\n').collect(),
            Control::Seconds => {
                let expected = "Enter a time above 0, such as 0.5, 30 s or 2 min.";
                parse_seconds(text).ok_or(expected)?.min(MAX_TIMEOUT_SECONDS).into()
            }
            Control::Count(min, max) => {
                let count =
                    text.parse::<u64>().map_err(|_| "Enter a whole number, in digits only.")?;
                count.clamp(min, max).into()
            }
        };
        parse_options(fields).ok_or("This is not one of the choices.")
    }

    /// Whether changing it changes the question, which an exercise forbids.
    pub fn is_query_option(&self) -> bool {
        QUERY_KEYS.contains(&self.key)
    }

    fn label(&self, value: &str) -> String {
        match self.control {
            Control::Menu(choices) => {
                let choice = choices.iter().find(|(known, _)| *known == value);
                choice.map_or(value, |(_, label)| label).to_ascii_lowercase()
            }
            Control::Name | Control::Lines(_) => format!("`{}`", value.replace('\n', "`, `")),
            Control::Seconds => format!("{value} s"),
            Control::Count(..) => value.into(),
            Control::Flag => "on".into(),
        }
    }
}

/// The options whose JSON form is `fields`. A null stands for the default, which that form may omit.
pub(super) fn parse_options(mut fields: Value) -> Option<Options> {
    fields.as_object_mut()?.retain(|_, value| !value.is_null());
    serde_json::from_value(fields).ok()
}

/// A positive duration, with a decimal point or comma and an optional unit.
fn parse_seconds(text: &str) -> Option<f64> {
    let text = text.to_ascii_lowercase();
    let number = text.trim_end_matches(|character: char| character.is_ascii_alphabetic());
    let unit_seconds = match &text[number.len()..] {
        "" | "s" | "sec" | "secs" | "second" | "seconds" => 1.0,
        "ms" => 0.001,
        "m" | "min" | "mins" | "minute" | "minutes" => 60.0,
        _ => return None,
    };
    let number = number.trim();
    // `1,000` is one second in some countries, and a thousand in others.
    if number.split_once(',').is_some_and(|(_, fraction)| fraction.len() == 3) {
        return None;
    }
    let (integer, fraction) = number.split_once(['.', ',']).unwrap_or((number, ""));
    // The JSON reader is in the download already, and `str::parse` would add 14 kB.
    let digits = if fraction.is_empty() {
        integer.trim_start_matches('0').to_owned()
    } else {
        format!("{}.{fraction}", if integer.is_empty() { 0 } else { integer.parse::<u64>().ok()? })
    };
    serde_json::from_str::<f64>(&digits)
        .ok()
        .filter(|&value| value > 0.0)
        .map(|value| value * unit_seconds)
}

/// The options that are at their default in `after` and not in `before`, but for the step limit.
pub fn describe_reset_options(before: &Options, after: &Options) -> Vec<String> {
    let (mut before, remaining) = (before.clone(), unusual(after));
    before.steps = after.steps;
    unusual(&before).into_iter().filter(|phrase| !remaining.contains(phrase)).collect()
}

/// Whether two sets of options ask the same question.
pub fn specify_same_query(one: &Options, other: &Options) -> bool {
    let (one, other) = (json!(one), json!(other));
    QUERY_KEYS.iter().all(|&key| one[key] == other[key])
}

/// The options that are not at their default, so that a closed panel hides nothing.
pub fn unusual(options: &Options) -> Vec<String> {
    let (fields, usual) = (json!(options), json!(Options::default()));
    let phrase = |setting: &Setting| {
        let value = format_value(&fields[setting.key]);
        (value != format_value(&usual[setting.key]))
            .then(|| format!("{}: {}", setting.name, setting.label(&value)))
    };
    COMMON.iter().chain(&ADVANCED).filter_map(phrase).collect()
}

/// What the page calls an engine, in lower case.
pub fn engine_name(engine: lockstep_report::Engine) -> String {
    let setting = COMMON.iter().find(|setting| setting.key == "engine");
    setting.map(|setting| setting.label(&format_value(&json!(engine)))).unwrap_or_default()
}

fn format_value(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(format_value).collect::<Vec<_>>().join("\n"),
        number => number.to_string().trim_end_matches(".0").into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(options: &Options, key: &str, text: &str) -> Option<Options> {
        COMMON
            .iter()
            .chain(&ADVANCED)
            .find(|setting| setting.key == key)
            .unwrap()
            .write(options, text)
            .ok()
    }

    #[test]
    fn every_option_has_a_setting_whose_choices_it_takes() {
        let usual = Options::default();
        // The Proof view asks for a proof by itself.
        for key in json!(usual).as_object().unwrap().keys().filter(|key| *key != "proof") {
            let setting = COMMON.iter().chain(&ADVANCED).find(|setting| setting.key == key);
            let setting = setting.unwrap_or_else(|| panic!("add a setting for `{key}`"));
            assert_eq!(setting.write(&usual, &setting.read(&usual)).as_ref(), Ok(&usual));
            if let Control::Menu(choices) = setting.control {
                for (value, _) in choices {
                    assert_eq!(setting.read(&setting.write(&usual, value).unwrap()), *value);
                }
            }
        }
    }

    #[test]
    fn reference_flag_is_part_of_the_query() {
        let options = set(&Options::default(), "reference", "true").unwrap();
        assert_eq!(unusual(&options), ["Reference: on"]);
        assert!(options.reference && !specify_same_query(&options, &Options::default()));
        assert_eq!(set(&options, "reference", ""), Some(Options::default()));
    }

    #[test]
    fn numbers_are_kept_in_range() {
        let usual = Options::default();
        assert_eq!(set(&usual, "window", "900").unwrap().window, Some(64));
        assert_eq!(set(&usual, "timeout", "1e9").unwrap().timeout, MAX_TIMEOUT_SECONDS);
        for (key, text) in [("timeout", "0"), ("timeout", "-1"), ("unwind", "2.5")] {
            assert_eq!(set(&usual, key, text), None, "{key} = {text}");
        }
    }

    #[test]
    fn time_limit_accepts_decimal_commas_and_units() {
        let accepted = [
            (".5", 0.5),
            ("1,5", 1.5),
            ("30s", 30.0),
            ("05.", 5.0),
            ("2 Min", 120.0),
            ("250ms", 0.25),
        ];
        for (text, seconds) in accepted {
            assert_eq!(parse_seconds(text), Some(seconds), "{text}");
        }
        for text in ["0", "0.0", ".", "s", "-.5", "1,000", "3 days", "1.2.3", "inf", "é"] {
            assert_eq!(parse_seconds(text), None, "{text}");
        }
    }

    #[test]
    fn only_unusual_options_are_named() {
        let usual = Options::default();
        assert_eq!(unusual(&usual), [""; 0]);
        let options = set(&set(&usual, "ints", "wrap").unwrap(), "assume", "n > 0\nn < 9").unwrap();
        assert_eq!(unusual(&options), ["Assumptions: `n > 0`, `n < 9`", "Integers: wrapping"]);
        assert!(!specify_same_query(&usual, &options));
    }
}
