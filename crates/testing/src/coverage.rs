//! Which ways each comparison has gone, and how near it has come to going another.
//!
//! A comparison has four ways: less, equal, greater and unordered. Counting `equal` by itself makes
//! the boundary between `<` and `<=` a goal. As in AFL, a way also counts as new when it is taken a
//! roughly new number of times.

use std::cmp::Ordering;

use lockstep_interpreter::{ObservedEvents, Observer, Operands, Site};
use lockstep_ir::{Comparison, Id};

use crate::scalars::Number;

/// The comparisons of the present execution pair, and of all that went before.
#[derive(Default)]
pub(crate) struct Coverage {
    sites: Vec<Record>,
    /// The sites that the present execution pair has reached.
    reached: Vec<Site>,
}

#[derive(Clone)]
struct Record {
    /// How often the present execution pair went each way.
    counts: [u32; 4],
    closest: Operands,
    min_gap: f64,
    last: Operands,
    /// One bit for each way and rough count, among execution pairs that finished and among the
    /// others.
    seen: [u32; 2],
    /// The least gap in any execution pair.
    record_gap: f64,
    /// How often a descent has aimed here.
    attempts: u32,
}

/// What one execution pair compared at one site.
#[derive(Clone, Copy)]
pub(crate) struct Probe {
    pub(crate) site: Site,
    /// The operands that were nearest to each other, and those of the last time.
    pub(crate) closest: [Number; 2],
    pub(crate) last: [Number; 2],
}

impl Probe {
    /// The first of the closest operands minus the second.
    pub(crate) fn gap(&self) -> f64 {
        match self.closest {
            [Number::Int(a), Number::Int(b)] => a.saturating_sub(b) as f64,
            [a, b] => a.as_float() - b.as_float(),
        }
    }
}

impl Observer for Coverage {
    fn watches(&self) -> ObservedEvents {
        ObservedEvents::Comparisons
    }

    fn comparison(&mut self, site: Site, _: Comparison, operands: Operands) {
        if self.sites.len() <= site.index() {
            self.sites.resize(site.index() + 1, UNREACHED);
        }
        let gap = match operands {
            Operands::Ints(a, b) => match i64::try_from(a.saturating_sub(b)) {
                Ok(gap) => gap as f64,
                Err(_) => a as f64 - b as f64,
            },
            Operands::Floats(a, b) => a - b,
        };
        let record = &mut self.sites[site.index()];
        let is_first = record.counts == [0; 4];
        if is_first {
            self.reached.push(site);
        }
        if is_first || gap.abs() < record.min_gap {
            (record.closest, record.min_gap) = (operands, gap.abs());
        }
        record.last = operands;
        let count = &mut record.counts[way(gap.partial_cmp(&0.0))];
        *count = count.saturating_add(1);
    }
}

impl Coverage {
    /// Forgets the last execution pair.
    pub(crate) fn begin(&mut self) {
        for site in self.reached.drain(..) {
            self.sites[site.index()].counts = [0; 4];
        }
    }

    /// Adds the present execution pair to the record, and says whether it did anything new.
    pub(crate) fn commit(&mut self, has_finished: bool) -> bool {
        let mut is_new = false;
        for site in &self.reached {
            let record = &mut self.sites[site.index()];
            let taken = record.counts.iter().zip(0..).filter(|&(&count, _)| count > 0);
            let ways: u32 = taken.map(|(count, way)| 1 << (8 * way + rough(*count))).sum();
            let known = record.seen[0] | if has_finished { 0 } else { record.seen[1] };
            record.seen[usize::from(!has_finished)] |= ways;
            let is_nearer = record.min_gap < record.record_gap / 4.0;
            if is_nearer {
                record.record_gap = record.min_gap;
            }
            is_new |= ways & !known != 0 || is_nearer;
        }
        is_new
    }

    pub(crate) fn sites_reached(&self) -> usize {
        self.reached.len()
    }

    /// What the present execution pair compared.
    pub(crate) fn probes(&self) -> Vec<Probe> {
        self.reached.iter().filter_map(|&site| self.probe(site)).collect()
    }

    pub(crate) fn probe(&self, site: Site) -> Option<Probe> {
        let record = self.sites.get(site.index()).filter(|record| record.counts != [0; 4])?;
        let numbers = |operands| match operands {
            Operands::Ints(a, b) => [a, b].map(Number::Int),
            Operands::Floats(a, b) => [a, b].map(Number::Float),
        };
        Some(Probe { site, closest: numbers(record.closest), last: numbers(record.last) })
    }

    /// How little there is to gain from aiming at a site: less if it has a way yet to go.
    pub(crate) fn staleness(&self, site: Site) -> u32 {
        let Record { seen, attempts, .. } = &self.sites[site.index()];
        let ways = (seen[0] | seen[1]).to_le_bytes();
        let has_gone_every_way = ways[..3].iter().all(|&counts| counts != 0);
        if has_gone_every_way { attempts.saturating_mul(8).saturating_add(8) } else { *attempts }
    }

    pub(crate) fn note_attempt(&mut self, site: Site) {
        let attempts = &mut self.sites[site.index()].attempts;
        *attempts = attempts.saturating_add(1);
    }
}

const UNREACHED: Record = Record {
    counts: [0; 4],
    closest: Operands::Ints(0, 0),
    min_gap: f64::INFINITY,
    last: Operands::Ints(0, 0),
    seen: [0; 2],
    record_gap: f64::INFINITY,
    attempts: 0,
};

fn way(order: Option<Ordering>) -> usize {
    order.map_or(3, |order| (order as i8 + 1) as usize)
}

pub(crate) fn rough(count: u32) -> u32 {
    match count {
        ..=5 => count - 1,
        6..=11 => 5,
        12..=63 => 6,
        _ => 7,
    }
}
