//! A report's regions as a map: which inputs can be its axes, and what holds at each place.

use std::ops::RangeInclusive;

use lockstep_region::Region;
use lockstep_report::{AssumptionKind, InputKind, Judgement, Replay, Report};

use super::axis::{Axis, CELLS_PER_ANCHOR};
use super::floats;
use super::typed_input::TypedInput;
use crate::model::messages::StatusStyle;
use crate::order;

/// The cells along one side. More would be too small to touch on a phone.
const LENGTH: usize = 21;
/// The cells of a number line that needs more of them to show all its boundaries.
const MAX_LINE_LENGTH: usize = 39;

/// What the regions say of one input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RegionKind {
    /// The outcomes differ.
    Different,
    /// Exactly one version finishes.
    OneFinishes,
    /// The outcomes are the same.
    Same,
    /// It lies in no region.
    Undecided,
    /// An assumption rules it out.
    Dropped,
}

impl RegionKind {
    /// What a run says of its input.
    pub fn from_judgement(judgement: Judgement) -> Self {
        match judgement {
            Judgement::Same => Self::Same,
            Judgement::Different => Self::Different,
            Judgement::Dropped => Self::Dropped,
            _ => Self::Undecided,
        }
    }

    /// Its colour, its sign and its name.
    pub fn get_appearance(self) -> (StatusStyle, &'static str, &'static str) {
        match self {
            Self::Different => (StatusStyle::Differs, "≠", "Different"),
            Self::OneFinishes => (StatusStyle::Differs, "∞", "Only one finishes"),
            Self::Same => (StatusStyle::Same, "=", "Same"),
            Self::Undecided => (StatusStyle::Unknown, "?", "Not decided"),
            Self::Dropped => (StatusStyle::Neutral, "·", "Ruled out by an assumption"),
        }
    }
}

/// A number or a pointer that can be an axis.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dimension {
    /// How a region writes it.
    pub name: String,
    /// Its values. A pointer is 0 if it is null, and else 1. A float is its place in `floats`.
    pub range: RangeInclusive<i128>,
    /// Whether it is a pointer.
    pub is_pointer: bool,
    /// The values at which a region changes, and then the witness's.
    pub landmarks: Vec<i128>,
    /// The values on show, if it is a float.
    floats: Vec<String>,
    /// The cells of its axis.
    length: usize,
    path: Vec<String>,
}

impl Dimension {
    /// Whether it is a float.
    pub fn is_float(&self) -> bool {
        !self.floats.is_empty()
    }

    /// Its value in an input.
    pub fn get(&self, input: &TypedInput) -> i128 {
        if !self.is_float() {
            return input.get(&self.path);
        }
        let rank = input.literal(&self.path).and_then(floats::rank).or(floats::rank(floats::ZERO));
        self.floats.iter().take_while(|text| floats::rank(text) < rank).count() as i128
    }

    /// The value of a number in an input, as it is typed.
    pub fn text(&self, input: &TypedInput) -> String {
        match self.is_float() {
            true => input.literal(&self.path).unwrap_or(floats::ZERO).into(),
            false => self.get(input).to_string(),
        }
    }

    /// `input` with this number set to `text`, if that is a decimal number of its kind.
    pub fn with_text(&self, input: &TypedInput, text: &str) -> Option<TypedInput> {
        if !self.is_float() {
            // C reads a leading zero as octal.
            let value = text.parse().ok().filter(|value: &i128| value.to_string() == text)?;
            return Some(self.with(input, value));
        }
        floats::rank(text)?;
        let mut input = input.clone();
        input.put(&self.path, text.into());
        Some(input)
    }

    /// `input` with this number set to its value in `replay`.
    ///
    /// # Errors
    ///
    /// The worker's message, if it could not read the value.
    pub fn with_replayed_value(
        &self,
        input: &TypedInput,
        replay: &Replay,
    ) -> Result<TypedInput, String> {
        if let Some(error) = &replay.input_error {
            return Err(format!("`{}` is unchanged: {}.", self.name, error.message));
        }
        let assignments = replay.assignments.iter().filter_map(|text| TypedInput::read(text));
        let assigned = assignments.into_iter().find(|input| input.literal(&self.path).is_some());
        let text = self.text(&assigned.unwrap_or_default());
        let updated = self.with_text(input, &text).filter(|_| replay.judgement != Judgement::Error);
        updated.ok_or_else(|| replay.headline.clone())
    }

    /// An input with it changed, to the nearest value that it can have.
    pub fn with(&self, input: &TypedInput, value: i128) -> TypedInput {
        let mut input = input.clone();
        let value = value.min(*self.range.end()).max(*self.range.start());
        match self.is_float() {
            true => input.put(&self.path, self.floats[value as usize].clone()),
            false => input.set(&self.path, value, self.is_pointer),
        }
        input
    }

    /// Its axis, which holds still for as long as it has a cell for the input.
    pub fn axis(&self, input: &TypedInput) -> Axis {
        if self.is_float() {
            return Axis(self.range.clone().map(Some).collect());
        }
        let (axis, value) =
            (Axis::around(&self.landmarks, &self.range, self.length), self.get(input));
        if axis.position(value).is_some() {
            return axis;
        }
        Axis::around(&[&[value], &self.landmarks[..]].concat(), &self.range, self.length)
    }

    /// The boundaries of regions for which its axis has no room.
    pub fn list_hidden_landmarks(&self, input: &TypedInput) -> Vec<i128> {
        let axis = self.axis(input);
        let is_hidden =
            |value: &i128| self.range.contains(value) && axis.position(*value).is_none();
        order::distinct(self.landmarks.iter().copied().filter(is_hidden).collect(), |&value| value)
    }

    /// One of its values, for reading.
    pub fn format_value(&self, value: i128) -> String {
        match (self.is_pointer, value) {
            (true, 0) => "NULL".into(),
            (true, _) => "this object".into(),
            _ if self.is_float() => self.floats[value as usize].replace('-', "−"),
            _ => value.to_string().replace('-', "−"),
        }
    }
}

/// The regions, ready to be drawn.
#[derive(Debug, PartialEq)]
pub struct InputMap {
    /// What can be an axis, the most telling first.
    pub dimensions: Vec<Dimension>,
    regions: Vec<(RegionKind, Region)>,
    /// Whether an assumption may drop inputs that lie in a region, so that only a run can colour one.
    may_drop_inputs: bool,
    /// The chosen input. It names every dimension, since a global that is left out would not be zero.
    pub input: TypedInput,
}

impl InputMap {
    /// The map of a report, with the input that some text stands for, or else the witness.
    ///
    /// A region that cannot be read leaves its inputs undecided.
    pub fn from_report(report: &Report, typed: &str) -> Self {
        let texts = [
            (RegionKind::OneFinishes, &report.regions.termination),
            (RegionKind::Different, &report.regions.different),
            (RegionKind::Same, &report.regions.same),
        ];
        let read = |(region_kind, text): (RegionKind, &String)| {
            Some((region_kind, Region::parse(text).ok()?))
        };
        let regions: Vec<_> = texts.into_iter().filter_map(read).collect();
        let start = report.witness.as_ref().map(TypedInput::from_witness).unwrap_or_default();
        let mut dimensions: Vec<Dimension> = Vec::new();
        for input in regions.iter().flat_map(|(_, region)| region.inputs()) {
            match dimensions.iter_mut().find(|known| known.path == input.path) {
                Some(known) => known.landmarks.extend(&input.constants),
                None => dimensions.push(Dimension {
                    landmarks: input.constants.clone(),
                    ..dimension(report, &input.name, input.path.clone())
                }),
            }
        }
        order::sort(&mut dimensions, |dimension| dimension.is_pointer.into());
        // An input from a link or from the Run view may name what the entry does not take.
        let is_declared =
            |input: &TypedInput| report.inputs.is_empty() || input.is_declared_by(&report.inputs);
        let chosen = TypedInput::read(typed).filter(is_declared).unwrap_or_else(|| start.clone());
        for input in &report.inputs {
            let path: Vec<_> = input.name.split('.').map(str::to_owned).collect();
            let is_number = [InputKind::Integer, InputKind::Float].contains(&input.kind);
            if is_number && dimensions.iter().all(|known| known.path != path) {
                let mut new = dimension(report, &input.name, path);
                if input.kind == InputKind::Float {
                    let known = [&chosen, &start].map(|input| input.literal(&new.path));
                    new.floats = floats::axis(known.into_iter().flatten());
                    new.range = 0..=new.floats.len() as i128 - 1;
                }
                dimensions.push(new);
            }
        }
        dimensions.iter_mut().for_each(|dimension| dimension.landmarks.push(dimension.get(&start)));
        if let [line] = &mut dimensions[..] {
            let count = order::distinct(line.landmarks.clone(), |&value| value).len();
            line.length = (CELLS_PER_ANCHOR * count - 1).clamp(LENGTH, MAX_LINE_LENGTH);
        }
        let input = dimensions
            .iter()
            .fold(chosen, |input, dimension| dimension.with(&input, dimension.get(&input)));
        let may_drop_inputs =
            report.assumptions.iter().any(|assumption| assumption.id == AssumptionKind::User);
        let mut map = Self { dimensions, regions, may_drop_inputs, input };
        if typed.is_empty() && report.witness.is_none() && map.dimensions.len() > 2 {
            map.input = map.undecided_input().unwrap_or(map.input);
        }
        map
    }

    /// One near the edge of the regions. A plane through zero might show only what is decided.
    fn undecided_input(&self) -> Option<TypedInput> {
        let beside_landmarks = |offset: i128| {
            let numbers = self.dimensions.iter().filter(|dimension| !dimension.is_float());
            numbers.fold(self.input.clone(), |input, dimension| {
                dimension.with(&input, dimension.landmarks[0].saturating_add(offset))
            })
        };
        let mut inputs = [self.input.clone()].into_iter().chain([0, 1, -1].map(beside_landmarks));
        inputs.find(|input| self.region_kind(input) == RegionKind::Undecided)
    }

    /// The inputs to run: every square on these axes that no region decides. The chosen one comes
    /// first, and then those in line with it.
    pub fn list_undecided_inputs(&self, axes: &[usize]) -> Vec<String> {
        let axes: Vec<_> = axes.iter().filter_map(|&axis| self.dimensions.get(axis)).collect();
        let mut inputs = Vec::from_iter(axes.first().map(|_| self.input.clone()));
        for axis in &axes {
            let values: Vec<_> = axis.axis(&self.input).0.into_iter().flatten().collect();
            let vary = |input: &TypedInput| {
                values.iter().map(|&value| axis.with(input, value)).collect::<Vec<_>>()
            };
            inputs = inputs.iter().flat_map(vary).collect();
        }
        let count_moves = |input: &TypedInput| {
            axes.iter().filter(|axis| axis.get(input) != axis.get(&self.input)).count()
        };
        order::sort(&mut inputs, |input| count_moves(input) as i128);
        inputs
            .iter()
            .filter(|input| {
                self.may_drop_inputs || self.region_kind(input) == RegionKind::Undecided
            })
            .map(TypedInput::text)
            .collect()
    }

    /// How to draw `input`, given what its run has shown, if it has been run.
    pub fn classify_square(
        &self,
        input: &TypedInput,
        run_result: Option<RegionKind>,
    ) -> RegionKind {
        match (run_result, self.region_kind(input)) {
            (None, _) if self.may_drop_inputs => RegionKind::Undecided,
            (Some(result @ RegionKind::Dropped), _) | (Some(result), RegionKind::Undecided) => {
                result
            }
            (_, region_kind) => region_kind,
        }
    }

    /// What the regions say of an input, unless it is set aside or dropped.
    pub fn region_kind(&self, input: &TypedInput) -> RegionKind {
        let inputs = input.inputs();
        let found = self.regions.iter().find(|(_, region)| region.contains(&inputs) == Some(true));
        found.map_or(RegionKind::Undecided, |found| found.0)
    }
}

fn dimension(report: &Report, name: &str, path: Vec<String>) -> Dimension {
    let declared = report.inputs.iter().find(|input| input.name == path.join("."));
    let is_pointer =
        declared.is_some_and(|input| [InputKind::Pointer, InputKind::Array].contains(&input.kind));
    let bound = |bound: Option<&String>| bound?.parse().ok();
    // A cell has the range that its pointer or array declares.
    let root = report.inputs.iter().find(|input| Some(&input.name) == path.first());
    let range = match declared.or(root) {
        Some(input) if is_pointer => i128::from(input.kind == InputKind::Array)..=1,
        Some(input) => {
            bound(input.min.as_ref()).unwrap_or(i128::MIN)
                ..=bound(input.max.as_ref()).unwrap_or(i128::MAX)
        }
        None => i128::MIN..=i128::MAX,
    };
    Dimension {
        name: name.into(),
        range,
        is_pointer,
        landmarks: Vec::new(),
        floats: Vec::new(),
        length: LENGTH,
        path,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::views::sample;

    fn map(typed: &str) -> InputMap {
        let report = sample(json!({
            "inputs": [
                {"name": "spare", "min": "0", "max": "255"},
                {"name": "p", "kind": "pointer"},
                {"name": "n", "min": "-128", "max": "127"},
            ],
            "witness": {"inputs": {"n": "41", "p": {}}},
            "regions": {"different": "p != 0 && n > 40", "termination": "n == 99", "same": "n < 9"},
        }));
        InputMap::from_report(&report, typed)
    }

    #[test]
    fn the_integers_that_a_region_mentions_are_the_first_axes() {
        let names: Vec<_> =
            map("").dimensions.into_iter().map(|dimension| dimension.name).collect();
        assert_eq!(names, ["n", "p", "spare"]);
        assert_eq!(map("").input.text(), "n = 41, p = {}, spare = 0");
    }

    #[test]
    fn an_input_outside_every_region_is_undecided() {
        let region_kinds =
            ["", "n = 99", "n = 8", "n = 41"].map(|text| map("").region_kind(&map(text).input));
        assert_eq!(
            region_kinds,
            [
                RegionKind::Different,
                RegionKind::OneFinishes,
                RegionKind::Same,
                RegionKind::Undecided
            ]
        );
    }

    #[test]
    fn a_float_is_an_axis_whose_undecided_inputs_are_run() {
        let report = sample(json!({
            "inputs": [{"name": "x", "kind": "float"}, {"name": "n"}],
            "witness": {"inputs": {"x": "0.30000000000000004", "n": "4"}},
            "regions": {"same": "n < 4"},
        }));
        let map = InputMap::from_report(&report, "");
        let x = &map.dimensions[1];
        assert_eq!(x.text(&map.input), "0.30000000000000004");
        assert_eq!(x.with(&map.input, x.get(&map.input) + 1).text(), "n = 4, x = 0.5");
        assert_eq!(x.with_text(&map.input, "much"), None);
        let undecided = map.list_undecided_inputs(&[0, 1]);
        assert_eq!(undecided[0], map.input.text());
        assert!(undecided.contains(&"n = 5, x = nan".into()));
        assert!(
            InputMap::from_report(&report, "x = -inf, n = 3")
                .list_undecided_inputs(&[1])
                .is_empty()
        );
    }

    #[test]
    fn the_integers_between_two_regions_are_run() {
        let inputs = map("n = 10, p = {}").list_undecided_inputs(&[0]);
        assert!(
            inputs[0].starts_with("n = 10,")
                && inputs.iter().any(|input| input.starts_with("n = 40,"))
        );
        assert!(
            !inputs.iter().any(|input| input.starts_with("n = 8,") || input.starts_with("n = 41,"))
        );
    }

    #[test]
    fn without_a_witness_the_plane_goes_through_what_is_undecided() {
        let report = sample(json!({"regions": {"same": "a <= 0 || b <= 0 || c <= 0"}}));
        assert_eq!(InputMap::from_report(&report, "").input.text(), "a = 1, b = 1, c = 1");
        assert_eq!(InputMap::from_report(&report, "a = 2").input.text(), "a = 2, b = 0, c = 0");
    }

    #[test]
    fn input_with_an_undeclared_name_falls_back_to_the_witness() {
        assert_eq!(map("weight = 3, n = 1").input, map("").input);
        assert_eq!(map("n[0] = 1").input, map("").input);
    }

    #[test]
    fn number_line_shows_every_boundary_or_lists_the_hidden_ones() {
        let list_hidden = |count: i32| {
            let tests: Vec<_> = (1..=count).map(|index| format!("n == {}", 10 * index)).collect();
            let report = sample(json!({"regions": {"different": tests.join(" || ")}}));
            let map = InputMap::from_report(&report, "n = 10");
            map.dimensions[0].list_hidden_landmarks(&map.input)
        };
        assert_eq!(list_hidden(8), []);
        assert_eq!(list_hidden(12), [0, 110, 120]);
    }

    #[test]
    fn input_that_may_be_dropped_is_never_drawn_as_the_same() {
        let report = sample(
            json!({"regions": {"same": "n < 9"}, "assumptions": [{"id": "user", "text": ""}]}),
        );
        let map = InputMap::from_report(&report, "n = 0");
        let results = [None, Some(RegionKind::Dropped), Some(RegionKind::Undecided)];
        let expected = [RegionKind::Undecided, RegionKind::Dropped, RegionKind::Same];
        assert_eq!(results.map(|result| map.classify_square(&map.input, result)), expected);
    }

    #[test]
    fn an_axis_moves_only_to_show_the_input() {
        let axis = |text| map(text).dimensions[0].axis(&map(text).input);
        assert_eq!(axis("n = 40"), axis("n = 9"));
        assert!(axis("n = -999").position(-128).is_some());
    }
}
