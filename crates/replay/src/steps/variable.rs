//! Formats a recorded value for the page: on one line, and cell by cell.

use lockstep_interpreter::names::{self, AccessSyntax};
use lockstep_interpreter::{Elements, Observed};
use lockstep_ir::{Extent, Table};
use lockstep_report::{Cell, Storage, Variable};
use lockstep_results::formatting;

use super::record::{Slot, SlotId, Snapshot};

/// A value that takes more characters than this is cut.
const MAX_LINE_LENGTH: usize = 120;

/// The name of each value of a snapshot, all different. `None` for one that would be shown twice.
pub(super) fn names(slots: &Table<SlotId, Slot>, snapshot: &Snapshot) -> Vec<Option<String>> {
    let mut names = Vec::<Option<String>>::new();
    for (slot, value) in &snapshot.values {
        let Slot { name, extent, storage, .. } = &slots[*slot];
        let name = match (extent, &**value) {
            (None | Some(Extent::Reference), _) => name.clone(),
            (Some(extent), Observed::Elements(elements)) if is_single(*extent, elements) => {
                AccessSyntax::Starred.element(name, 0)
            }
            (Some(_), _) if name.starts_with('*') => format!("({name})[]"),
            (Some(_), _) => format!("{name}[]"),
        };
        names.push(match storage {
            _ if !names.iter().flatten().any(|taken| *taken == name) => Some(name),
            Storage::Memory if snapshot.depth == 0 => None,
            Storage::Memory => Some(format!("{name} (input)")),
            _ => Some(format!("{name} (global {})", names.len())),
        });
    }
    names
}

pub(super) fn variable(
    name: String,
    slot: &Slot,
    value: &Observed,
    max_cell_count: usize,
) -> Variable {
    let mut address = (slot.storage != Storage::Local).then(|| slot.name.clone());
    let value = match (slot.extent, value) {
        (Some(extent), Observed::Elements(elements)) if is_single(extent, elements) => {
            let syntax = if extent == Extent::Reference {
                AccessSyntax::Plain
            } else {
                AccessSyntax::Indexed
            };
            address = Some(syntax.element(&slot.name, 0));
            elements.cells.get(&0).unwrap_or(&elements.zero)
        }
        _ => value,
    };
    let mut variable = Variable::default();
    variable.name = name;
    variable.storage = slot.storage;
    variable.value = format_value(value);
    variable.is_pointer = matches!(value, Observed::Address(_) | Observed::PointerTo(_));
    variable.target = get_target(value);
    let mut collector =
        CellCollector { max_cell_count, cell_count: 0, has_more: false, addresses: Vec::new() };
    match value {
        Observed::PointerTo(target) => variable.cells = collector.collect_target(target),
        Observed::Elements(_) | Observed::Fields(_) => {
            collector.add_cells(&mut variable.cells, String::new(), address, value)
        }
        _ => variable.addresses.extend(address),
    }
    variable.has_more = collector.has_more;
    variable
}

/// A value on one line. An arrow stands before what a pointer with no name for its target reaches.
pub(super) fn one_line(value: &Observed) -> String {
    let text = match value {
        Observed::PointerTo(target) if !matches!(**target, Observed::Text(_)) => {
            format!("→ {}", formatting::value(target))
        }
        _ => formatting::value(value),
    };
    match text.char_indices().nth(MAX_LINE_LENGTH) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text,
    }
}

fn format_value(value: &Observed) -> Option<String> {
    (!matches!(value, Observed::Uninitialised)).then(|| one_line(value))
}

/// Whether an input object is best shown as the one cell that its pointer points at.
fn is_single(extent: Extent, elements: &Elements) -> bool {
    match AccessSyntax::of(extent, elements.cells.keys().copied()) {
        AccessSyntax::Plain => true,
        AccessSyntax::Starred => !elements.are_characters,
        AccessSyntax::Indexed => false,
    }
}

fn get_target(value: &Observed) -> Option<String> {
    if let Observed::Address(address) = value { Some(address.access_path.clone()) } else { None }
}

/// Lists the scalars of one variable, and of the unnamed objects that it reaches.
struct CellCollector {
    max_cell_count: usize,
    cell_count: usize,
    has_more: bool,
    /// The lvalues that start at the next cell.
    addresses: Vec<String>,
}

impl CellCollector {
    /// The cells of an object that has no name, if it is an array or a struct.
    fn collect_target(&mut self, target: &Observed) -> Vec<Cell> {
        let (target, mut cells) =
            (if let Observed::Doubtful(inner) = target { inner } else { target }, Vec::new());
        if matches!(target, Observed::Elements(_) | Observed::Fields(_)) {
            self.add_cells(&mut cells, String::new(), None, target);
        }
        cells
    }

    /// `address` is the lvalue that holds `value`, if pointers name it.
    fn add_cells(
        &mut self,
        cells: &mut Vec<Cell>,
        path: String,
        address: Option<String>,
        value: &Observed,
    ) {
        self.addresses.extend(address.clone());
        match value {
            _ if self.cell_count >= self.max_cell_count => self.has_more = true,
            Observed::Elements(elements) => {
                for index in indices(elements, self.max_cell_count) {
                    let element = elements.cells.get(&index).unwrap_or(&elements.zero);
                    let address =
                        address.as_ref().map(|base| AccessSyntax::Indexed.element(base, index));
                    let first_index = cells.len();
                    self.add_cells(cells, format!("{path}[{index}]"), address, element);
                    if let (Observed::Int(code), Some(cell), true) =
                        (element, cells.get_mut(first_index), elements.are_characters)
                        && let Ok(code) = i8::try_from(code)
                    {
                        cell.value = Some(if code == 0 {
                            "'\\0'".into()
                        } else {
                            formatting::character(code as u8)
                        });
                    }
                }
                self.has_more |=
                    elements.length.is_none_or(|length| length > self.max_cell_count as u64);
            }
            Observed::Fields(fields) => {
                for (name, field) in fields {
                    let address = address.as_ref().map(|base| names::field(base, name));
                    self.add_cells(cells, format!("{path}.{name}"), address, field);
                }
            }
            _ => {
                self.cell_count += 1;
                let cell = cells.push_mut(Cell::default());
                (cell.path, cell.value, cell.target) =
                    (path, format_value(value), get_target(value));
                cell.addresses = std::mem::take(&mut self.addresses);
                if let Observed::PointerTo(target) = value {
                    cell.target_cells = self.collect_target(target);
                }
            }
        }
    }
}

/// The indices to show: all of them, or with no known end up to one past the last that is not
/// zero. If that is too many, only those that are not zero.
fn indices(elements: &Elements, max_cell_count: usize) -> Vec<i64> {
    let mut keys = elements.cells.keys().copied();
    let first = keys.clone().next().map_or(0, |first| first.min(0));
    let last = keys.clone().next_back().map_or(-1, |last| last.max(-1));
    if last.abs_diff(first) >= max_cell_count as u64 {
        return keys.by_ref().take(max_cell_count).collect();
    }
    let end = elements.length.map_or(last + 2, |length| length as i64);
    (first..end).take(max_cell_count).collect()
}
