//! Reads a file of rules.

use std::sync::LazyLock;

pub(super) static RULES: LazyLock<Vec<Rule>> = LazyLock::new(|| read(include_str!("rules.txt")));

/// One way to write a part of a program.
pub(super) struct Rule {
    pub(super) kind: &'static str,
    pub(super) weight: u32,
    pub(super) needs: Vec<&'static str>,
    pub(super) forms: Vec<&'static str>,
    pub(super) slips: Vec<&'static str>,
}

impl Rule {
    /// Whether its first form has one of these placeholders.
    pub(super) fn mentions(&self, letters: &str) -> bool {
        self.forms[0]
            .split('$')
            .skip(1)
            .any(|rest| rest.starts_with(|letter| letters.contains(letter)))
    }
}

pub(super) fn read(text: &'static str) -> Vec<Rule> {
    let mut rules: Vec<Rule> = Vec::new();
    for line in
        text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
    {
        let (first, rest) = line.split_once(' ').expect("a line has two words");
        match (first, rules.last_mut()) {
            ("=", Some(rule)) => rule.forms.push(rest),
            ("!", Some(rule)) => rule.slips.push(rest),
            (kind, _) => {
                let mut words = rest.split(' ');
                let weight = words.next().and_then(|word| word.parse().ok()).expect("a weight");
                let (forms, slips) = Default::default();
                rules.push(Rule { kind, weight, needs: words.collect(), forms, slips });
            }
        }
    }
    rules
}
