//! Keeping only the claims that hold of a variant of the pair too.

use lockstep_report::{
    FunctionReport, FunctionStatus, PathDifference, Point, Regions, Status, Verdict,
};

use super::{AnalysisResults, to_claim};
use crate::{Property, syntactic_checks};

impl AnalysisResults<'_> {
    /// The side questions that are `same` by an engine's proof, and not by the text alone.
    pub fn list_proved_properties(&self) -> Vec<Property> {
        let trivial: Vec<_> =
            syntactic_checks::find_trivial_properties(self.runner.pair()).collect();
        let is_proved = |property: &Property| {
            self.status(*property) == Status::Same && !trivial.contains(property)
        };
        Property::ALL.into_iter().filter(is_proved).collect()
    }

    /// Withdraws each region, path difference, callee verdict and `same` variable that `variant` does
    /// not claim too. So it does with the side questions, unless their premises are reported.
    pub fn intersect_claims(&mut self, variant: &AnalysisResults<'_>) {
        if self.verdict() != Verdict::Equivalent && self.get_bounded().is_none() {
            for property in self.list_proved_properties() {
                if variant.status(property) != Status::Same {
                    self.proofs.remove(&to_claim(property));
                }
            }
        }
        let mut variant_regions = variant.regions.clone();
        if variant.is_proved() && variant.status(Property::Termination) == Status::Same {
            variant_regions.same = "1".into();
        }
        intersect_summaries(
            (&mut self.regions, &mut self.differences),
            (&variant_regions, &variant.differences),
        );
        for function in &mut self.functions {
            let other = variant.functions.iter().find(|other| other.name == function.name);
            intersect_functions(function, other.unwrap_or(&FunctionReport::default()));
        }
        for point in &mut self.points {
            let key = get_point_key(point);
            let other = variant.points.iter().find(|other| get_point_key(other) == key);
            intersect_points(point, other.unwrap_or(&Point::default()));
        }
    }
}

/// A region is kept if the other one is spelled the same, or holds every input.
fn intersect_summaries(
    (regions, differences): (&mut Regions, &mut Vec<PathDifference>),
    (other, other_differences): (&Regions, &[PathDifference]),
) {
    let (own, difference_count) = (std::mem::take(regions), differences.len());
    let intersect = |own: &str, other: &str| match (own, other) {
        ("1", region) | (region, "1") => region.to_owned(),
        _ if own == other => own.to_owned(),
        _ => "0".to_owned(),
    };
    differences.retain(|difference| other_differences.contains(difference));
    regions.same = intersect(&own.same, &other.same);
    regions.different = intersect(&own.different, &other.different);
    if regions.different == own.different {
        regions.termination = intersect(&own.termination, &other.termination);
        regions.complete = own.complete && regions.same == own.same;
        regions.restates_results = own.restates_results;
        regions.lists_all_differences =
            own.lists_all_differences && regions.complete && differences.len() == difference_count;
    } else if regions.different == other.different {
        regions.restates_results = other.restates_results;
    }
}

fn intersect_functions(function: &mut FunctionReport, other: &FunctionReport) {
    let is_proved_equivalent =
        matches!(function.status, FunctionStatus::Equivalent | FunctionStatus::Unaffected);
    if is_proved_equivalent && other.verdict != Verdict::Equivalent {
        (function.status, function.verdict) = (FunctionStatus::Unknown, Verdict::Unknown);
    }
    let mut regions = function.regions.take().unwrap_or_default();
    intersect_summaries(
        (&mut regions, &mut function.differences),
        (&other.regions.clone().unwrap_or_default(), &other.differences),
    );
    function.regions = (regions != Regions::default()).then_some(regions);
}

/// Sub-states are kept: they describe the analysis, and claim nothing of the runs that it has ended.
fn intersect_points(point: &mut Point, other: &Point) {
    for variable in &mut point.variables {
        let counterpart = other.variables.iter().find(|other| other.name == variable.name);
        if variable.status == Status::Same
            && counterpart.is_none_or(|other| other.status != Status::Same)
        {
            variable.status = Status::Unknown;
        }
        let relation = counterpart.and_then(|other| other.relation.as_ref());
        variable.relation.take_if(|own| Some(&*own) != relation);
    }
}

fn get_point_key(point: &Point) -> (String, [u32; 4], u8) {
    let position = [point.old_line, point.old_column, point.new_line, point.new_column];
    (point.function.clone(), position, point.kind as u8)
}
