//! What is still to be found out about an entry, and which provers could do so.

use lockstep_report::{Engine, Status, Verdict};
use lockstep_results::Property;

use super::Entry;

impl Entry<'_> {
    /// The provers that could add something, once there is a verdict.
    pub(crate) fn useful_provers(&self) -> impl Iterator<Item = Engine> {
        self.engines().filter(|&engine| match engine {
            Engine::Testing | Engine::Bounded => false,
            _ if self.required.is_some() => {
                self.results.verdict() == Verdict::Equivalent && self.has_open_property()
            }
            Engine::Summaries if self.results.verdict() == Verdict::Equivalent => {
                self.has_open_property()
                    || self.seeks_undefined_input && self.results.get_undefined_input().is_none()
            }
            Engine::Correlate => self.has_more_to_learn() || self.results.points.is_empty(),
            // Beside the verdict, another interleaving helps only to show that loops end together.
            Engine::Speculate if self.is_decided() && self.results.alignment.is_none() => {
                self.results.status(Property::Termination) == Status::Unknown
            }
            Engine::Induction if self.is_decided() => {
                let is_open = |property| self.results.status(property) == Status::Unknown;
                self.results.verdict() == Verdict::Equivalent
                    && (self.results.decided_by() == Some(engine)
                        || is_open(Property::Termination)
                        || is_open(Property::Overflow))
            }
            _ => self.has_more_to_learn(),
        })
    }

    /// Whether a prover could add anything to the verdict, the side questions or the regions.
    pub(crate) fn has_more_to_learn(&self) -> bool {
        match self.results.verdict() {
            Verdict::Equivalent => self.has_open_property(),
            Verdict::Different => self.has_open_property() || !self.results.regions.complete,
            Verdict::Unknown | Verdict::Error => true,
        }
    }

    fn has_open_property(&self) -> bool {
        let properties = self.required.as_deref().unwrap_or(&Property::ALL);
        properties.iter().any(|&property| self.results.status(property) == Status::Unknown)
    }
}
