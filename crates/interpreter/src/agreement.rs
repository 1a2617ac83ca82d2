//! Compares observed values. Two are different only if no compiler could make them the same.

use std::collections::BTreeSet;

use dashu_int::IBig;
use lockstep_ir::{External, FloatType, Scalar, Side, Sides};

use crate::names::{self, AccessSyntax};
use crate::{Address, Elements, Event, Observed, Snapshot};

/// A witness names no more differences than this.
pub(crate) const MAX_DIFFERENCE_COUNT: usize = 32;

/// How two values compare. That of a whole is the greatest among its parts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Agreement {
    /// They are the same.
    Same,
    /// They may or may not be.
    Uncertain,
    /// They are different.
    Different,
}

/// A scalar or a string that two runs end with different values of.
#[derive(Clone, Debug)]
pub struct Difference {
    /// What it is part of.
    pub part: Part,
    /// Its name as the user would write it, such as `a[3]`. The result is called `result`.
    pub name: String,
    /// Its value in each version.
    pub values: Sides<Observed>,
}

impl Difference {
    /// The first part in which two values in memory are different, if they are called `name`.
    pub fn first(name: &str, values: Sides<&Observed>) -> Option<Self> {
        let mut found = Vec::new();
        compare(Part::Memory, name, values, &mut found);
        found.into_iter().next()
    }
}

/// A part of an outcome.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The value returned, or given to `exit`.
    Result,
    /// A global, or memory behind a pointer input.
    Memory,
    /// An object of the input that only this version frees. The name is that of the pointer to it.
    Freed(Side),
}

impl Agreement {
    /// Compares two values.
    pub fn of(a: &Observed, b: &Observed) -> Self {
        use Observed::*;
        match (a, b) {
            (Doubtful(a), Doubtful(b)) => Self::of(a, b).min(Self::Uncertain),
            (Doubtful(_) | Unknown, _) | (_, Doubtful(_) | Unknown) => Self::Uncertain,
            (Uninitialised, Uninitialised) | (Null, Null) => Self::Same,
            (Int(a), Int(b)) | (Undeclared(a), Undeclared(b)) => Self::certain(a == b),
            (Undeclared(a), Int(b)) | (Int(b), Undeclared(a)) => {
                Self::certain(((a - b) % (IBig::ONE << 64)).is_zero())
            }
            (Float(_, a), Float(_, b)) => {
                Self::certain(a.to_bits() == b.to_bits() || a.is_nan() && b.is_nan())
            }
            (Int(integer), Float(_, float)) | (Float(_, float), Int(integer)) => {
                let integral =
                    FloatType::truncate(*float).filter(|_| *float == libm::trunc(*float));
                Self::certain(integral.as_ref() == Some(integer))
            }
            (Function(a), Function(b)) if a.address == b.address => Self::Same,
            (Function(a), Function(b)) if a.is_addressed && b.is_addressed => Self::Uncertain,
            (Function(_), Function(_) | Null) | (Null, Function(_)) => Self::Different,
            (Null, Address(_) | PointerTo(_)) | (Address(_) | PointerTo(_), Null) => {
                Self::Different
            }
            (Address(a), Address(b)) => Self::of_addresses(a, b),
            (PointerTo(a), PointerTo(b)) => Self::of(a, b),
            (Text(a), Text(b)) => Self::certain(a == b),
            _ => {
                let mut parts = Self::Same;
                let overall = for_each_part(a, b, &mut |_, a, b| parts = parts.max(Self::of(a, b)));
                overall.max(parts)
            }
        }
    }

    /// Whether they are certainly different.
    pub fn is_different(self) -> bool {
        self == Self::Different
    }

    /// Compares the elements of two objects that outside code reads by one type.
    pub(crate) fn of_objects(a: &Observed, b: &Observed) -> Self {
        match (a, b) {
            (Observed::Elements(old), Observed::Elements(new))
                if old.element.scalar() == new.element.scalar() =>
            {
                Self::of(a, b)
            }
            (Observed::Fields(_), Observed::Fields(_)) => Self::of(a, b),
            _ => Self::Uncertain,
        }
    }

    /// Compares two lists of arguments.
    pub fn of_lists(a: &[Observed], b: &[Observed]) -> Self {
        let each = a.iter().zip(b).map(|(a, b)| Self::of_arguments(a, b));
        each.fold(Self::certain(a.len() == b.len()), Self::max)
    }

    /// A function sees the bytes behind a pointer, and not the type that the caller gave them.
    fn of_arguments(a: &Observed, b: &Observed) -> Self {
        let integer =
            |cells: &Elements| cells.element.scalar().filter(|ty| matches!(ty, Scalar::Int(_)));
        let recast =
            elements_behind(a).zip(elements_behind(b)).filter(|(a, b)| integer(a) != integer(b));
        let Some((a_cells, b_cells)) = recast else { return Self::of(a, b) };
        let mut agreement = Self::of(a, b).min(Self::Uncertain);
        if let (Some(Scalar::Int(ty)), Some(Scalar::Int(other))) =
            (integer(a_cells), integer(b_cells))
            && ty.bits == other.bits
        {
            let modulus = IBig::ONE << ty.bits as usize;
            for_each_cell(a_cells, b_cells, &mut |_, a, b| {
                if matches!((a, b), (Observed::Int(a), Observed::Int(b)) if !((a - b) % &modulus).is_zero())
                {
                    agreement = Self::Different;
                }
            });
        }
        agreement
    }

    /// Compares two traces, and gives the position of the first events that are different.
    pub fn of_traces(a: &[Event], b: &[Event]) -> (Self, Option<usize>) {
        let (mut so_far, mut previous) = (Self::Same, None);
        for position in 0..a.len().max(b.len()) {
            so_far = so_far.max(match (a.get(position), b.get(position)) {
                (Some(Event::Text(to, a)), Some(Event::Text(other, b))) => {
                    Self::certain(to == other && a == b)
                }
                (Some(Event::Call(name, a, old)), Some(Event::Call(other, b, new)))
                    if name == other =>
                {
                    let snapshots = Sides { old, new };
                    Self::of_lists(a, b)
                        .max(Snapshot::compare(snapshots, previous.replace(snapshots)))
                }
                // The versions may call one function through pointers of different types.
                (Some(Event::Call(name, ..)), Some(Event::Call(other, ..)))
                    if [name, other]
                        .iter()
                        .all(|name| name.starts_with(External::INDIRECT_CALL)) =>
                {
                    Self::Uncertain
                }
                _ => Self::Different,
            });
            if so_far == Self::Different {
                return (so_far, Some(position));
            }
        }
        (so_far, None)
    }

    fn of_addresses(a: &Address, b: &Address) -> Self {
        if a.object != b.object {
            Self::Different
        } else if a.access_path == b.access_path {
            let contents = a.contents.as_ref().zip(b.contents.as_ref());
            contents.map_or(Self::Same, |(a, b)| Self::of(a, b))
        } else if a.is_exact && b.is_exact && a.offset != b.offset {
            Self::Different
        } else {
            Self::Uncertain
        }
    }

    fn certain(is_same: bool) -> Self {
        if is_same { Self::Same } else { Self::Different }
    }
}

/// Compares two values called `name`, and adds the smallest parts that are different to `found`.
pub(crate) fn compare(
    part: Part,
    name: &str,
    values: Sides<&Observed>,
    found: &mut Vec<Difference>,
) -> Agreement {
    let agreement = Agreement::of(values.old, values.new);
    if agreement != Agreement::Different || found.len() >= MAX_DIFFERENCE_COUNT {
        return agreement;
    }
    let strings = as_strings(values);
    if strings.is_none() && matches!(values.old, Observed::Elements(_) | Observed::Fields(_)) {
        for_each_part(values.old, values.new, &mut |step, old, new| {
            if found.len() < MAX_DIFFERENCE_COUNT && Agreement::of(old, new) == Agreement::Different
            {
                let name = match step {
                    Step::Element(access_syntax, index) => access_syntax.element(name, index),
                    Step::Field(field) => names::field(name, field),
                };
                compare(part, &name, Sides { old, new }, found);
            }
        });
    } else {
        let values = strings.unwrap_or_else(|| values.map(Observed::clone));
        found.push(Difference { part, name: name.to_owned(), values });
    }
    agreement
}

fn elements_behind(argument: &Observed) -> Option<&Elements> {
    let contents = match argument {
        Observed::Address(address) => address.contents.as_ref()?,
        Observed::PointerTo(contents) => contents,
        _ => return None,
    };
    if let Observed::Elements(elements) = contents { Some(elements) } else { None }
}

/// Two arrays of characters as strings, if that is the better way to show them.
fn as_strings(values: Sides<&Observed>) -> Option<Sides<Observed>> {
    let texts = values.map(|value| match value {
        Observed::Elements(elements) => elements.text(),
        _ => None,
    });
    let texts = texts.both()?;
    let is_readable = |byte: &u8| byte.is_ascii_graphic() || byte.is_ascii_whitespace();
    texts.old.iter().chain(&texts.new).all(is_readable).then(|| texts.map(Observed::Text))
}

/// The way from an array or a struct to one of its parts.
enum Step<'a> {
    Element(AccessSyntax, i64),
    Field(&'a str),
}

/// Visits the parts that two aggregates both have. The result is what their shapes alone say.
fn for_each_part(
    a: &Observed,
    b: &Observed,
    visit: &mut dyn FnMut(Step<'_>, &Observed, &Observed),
) -> Agreement {
    match (a, b) {
        (Observed::Elements(a), Observed::Elements(b)) => for_each_cell(a, b, visit),
        (Observed::Fields(a), Observed::Fields(b)) => {
            for (index, (name, a)) in a.iter().enumerate() {
                // A field usually has the same index in both.
                let mut candidates = b.get(index).into_iter().chain(b);
                if let Some((_, b)) = candidates.find(|(other, _)| other == name) {
                    visit(Step::Field(name), a, b);
                }
            }
            Agreement::Same
        }
        _ => Agreement::Uncertain,
    }
}

fn for_each_cell(
    a: &Elements,
    b: &Elements,
    visit: &mut dyn FnMut(Step<'_>, &Observed, &Observed),
) -> Agreement {
    let access_syntax =
        if a.access_syntax == b.access_syntax { a.access_syntax } else { AccessSyntax::Indexed };
    let end = a.length.into_iter().chain(b.length).min().map_or(i64::MAX, |length| length as i64);
    let indices: BTreeSet<i64> = a.cells.keys().chain(b.cells.keys()).copied().collect();
    for index in indices.into_iter().take_while(|&index| index < end) {
        let [old, new] =
            [a, b].map(|elements| elements.cells.get(&index).unwrap_or(&*elements.zero));
        visit(Step::Element(access_syntax, index), old, new);
    }
    if a.length == b.length { Agreement::Same } else { Agreement::Uncertain }
}
