//! Concrete inputs and results, as trees that depend on neither version's layout.

use std::collections::BTreeMap;

use dashu_int::IBig;

/// One value. Whatever a map leaves out is [`Zero`](Self::Zero).
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Datum {
    /// The zero of any shape: 0, 0.0, all zeros, or null. A pointer whose extent rules out null
    /// points at zeros.
    #[default]
    Zero,
    /// An integer.
    Int(IBig),
    /// A float.
    Float(f64),
    /// An array, or a pointer to an object of its own, with the elements by index.
    Elements(BTreeMap<i64, Datum>),
    /// A struct, with the fields by name.
    Fields(BTreeMap<String, Datum>),
    /// A pointer into the object with this name.
    Alias {
        /// In an input, the name of a pointer input or a global. In an [`ExternalResult`], that of an
        /// argument, such as `arg1`, or of an object that outside code can reach.
        target: String,
        /// The distance from where that points, in elements of this pointer's own type.
        offset: i64,
    },
}

impl Datum {
    /// Whether it is a pointer into another object.
    pub fn is_alias(&self) -> bool {
        matches!(self, Self::Alias { .. })
    }

    /// The element at `index`. A value that has no elements is first replaced by one that has.
    pub fn get_element_mut(&mut self, index: i64) -> &mut Self {
        match self {
            Self::Elements(cells) => cells.entry(index).or_default(),
            _ => {
                *self = Self::Elements(BTreeMap::new());
                self.get_element_mut(index)
            }
        }
    }

    /// The field `name`. A value that has no fields is first replaced by one that has.
    pub fn get_field_mut(&mut self, name: &str) -> &mut Self {
        match self {
            Self::Fields(fields) => fields.entry(name.to_owned()).or_default(),
            _ => {
                *self = Self::Fields(BTreeMap::new());
                self.get_field_mut(name)
            }
        }
    }
}

/// Everything that fixes a run of both versions.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Inputs {
    /// One value for each of the pair's [inputs](crate::Pair::inputs). Missing ones are zero.
    pub values: Vec<Datum>,
    /// What external calls give, in call order. A call with no entry gives zero and writes nothing.
    pub externals: Vec<ExternalResult>,
    /// The bytes of standard input.
    pub stdin: Vec<u8>,
}

/// What one call of an external function gives.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ExternalResult {
    /// The function. Its nth call takes the nth entry with its name. If it is `const` or `pure`,
    /// only a call unlike every earlier one, in either version, counts.
    pub name: String,
    /// Its result.
    pub value: Datum,
    /// The [elements](Datum::Elements) that it writes through the argument at each position.
    /// Here and in `stores`, an element or a field that is left out keeps its value.
    pub writes: BTreeMap<usize, Datum>,
    /// What it writes to each object that outside code can reach, by name: a variable's value, or
    /// else elements.
    pub stores: BTreeMap<String, Datum>,
}

impl ExternalResult {
    /// A call of `name` that returns `value` and writes nothing.
    pub fn new(name: &str, value: Datum) -> Self {
        Self { name: name.to_owned(), value, ..Self::default() }
    }

    /// What a witness calls the call of `function` that follows `index` others: `f()`, `f()#2`.
    pub fn format_call_name(function: &str, index: usize) -> String {
        if index == 0 { format!("{function}()") } else { format!("{function}()#{}", index + 1) }
    }

    /// What a witness calls the argument at `position`: `arg1` for the first.
    pub fn format_argument_name(position: usize) -> String {
        format!("arg{}", position + 1)
    }

    /// The position of the argument that `name` stands for, if it stands for one.
    pub fn parse_argument_name(name: &str) -> Option<usize> {
        name.strip_prefix("arg")?.parse::<usize>().ok()?.checked_sub(1)
    }
}
