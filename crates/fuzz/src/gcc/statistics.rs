//! What a campaign of the gcc oracle checked. A test of claims means little unless many are made.

use std::collections::BTreeMap;
use std::fmt;

use super::TestPlan;

#[derive(Debug, Default)]
pub(crate) struct Statistics {
    pub(crate) failure_count: usize,
    /// Counts by group and by name.
    pub(super) counts: BTreeMap<&'static str, BTreeMap<String, usize>>,
}

impl Statistics {
    pub(super) fn count(&mut self, group: &'static str, name: &str, count: usize) {
        *self.counts.entry(group).or_default().entry(name.to_owned()).or_default() += count;
    }

    pub(super) fn count_report(&mut self, plan: &TestPlan<'_>) {
        let to_name = |json: serde_json::Value| json.as_str().unwrap_or_default().to_owned();
        let is_changed = plan.case.sources.old != plan.case.sources.new;
        self.count("pairs", if plan.case.has("program") { "programs" } else { "functions" }, 1);
        let verdict = to_name(serde_json::json!(plan.report.verdict));
        self.count("verdicts", if is_changed { &verdict } else { "unchanged" }, 1);
        for assumption in &plan.report.assumptions {
            self.count("assumptions", &to_name(serde_json::json!(assumption.id)), 1);
        }
        self.count("scenarios", "unrestricted", plan.scenarios.len() - plan.restricted_count);
        self.count("scenarios", "restricted by an assumption", plan.restricted_count);
    }

    pub(super) fn add(&mut self, other: Self) {
        for (group, counts) in other.counts {
            counts.iter().for_each(|(name, &count)| self.count(group, name, count));
        }
    }
}

impl fmt::Display for Statistics {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (group, counts) in &self.counts {
            let counts: Vec<_> =
                counts.iter().map(|(name, count)| format!("{count} {name}")).collect();
            writeln!(formatter, "{group}: {}", counts.join(", "))?;
        }
        write!(formatter, "{} failed", self.failure_count)
    }
}
