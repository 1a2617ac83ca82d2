//! The integers that a region speaks of, and where they lie in a witness's inputs.

use indexmap::IndexMap;
use lockstep_report::Value;

/// A point in the space of inputs, in the form of [`Witness::inputs`](lockstep_report::Witness).
/// So a picture can start from the witness, and a point in it can be run.
pub type Inputs = IndexMap<String, Value>;

/// An integer or a pointer that a region mentions. A pointer is 0 if it is null, and else 1.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Input {
    /// How the region first writes it: `p->x`.
    pub name: String,
    /// Its keys in [`Inputs`], which are the same however it is written: `p`, `0`, `x`.
    pub path: Vec<String>,
    /// The values around which the region changes, in rising order: where each linear comparison
    /// crosses this input's axis, and the numbers in each other comparison that mentions it.
    pub constants: Vec<i128>,
}

impl Input {
    /// Its value at a point, unless that is not an integer.
    pub fn get(&self, point: &Inputs) -> Option<i128> {
        read(point, &self.path)
    }

    /// Gives it a value. A null pointer on the way to it then points at zeros.
    pub fn set(&self, point: &mut Inputs, number: i128) {
        let (root, keys) = split_root(point, &self.path);
        let zero = || Value::Text("0".into());
        let mut value = point.entry(root).or_insert_with(zero);
        for key in keys {
            value = parts_of(value).entry(key.clone()).or_insert_with(zero);
        }
        match value {
            Value::Text(text) => *text = number.to_string(),
            _ if number == 0 => *value = Value::Null,
            _ => drop(parts_of(value)),
        }
    }
}

pub(super) fn read(point: &Inputs, path: &[String]) -> Option<i128> {
    let (root, keys) = split_root(point, path);
    let found = keys.iter().fold(point.get(&root), |value, key| match value {
        Some(Value::Parts(parts)) => parts.get(key),
        _ => None,
    });
    match found {
        None | Some(Value::Null) => Some(0),
        Some(Value::Text(text)) => text.parse().ok(),
        Some(Value::Parts(_)) => Some(1),
    }
}

/// `f.count` may be a field, or the whole name of a static local.
fn split_root<'a>(point: &Inputs, path: &'a [String]) -> (String, &'a [String]) {
    if let [function, name, keys @ ..] = path
        && let whole = [function, ".", name].concat()
        && point.contains_key(&whole)
    {
        return (whole, keys);
    }
    path.split_first().map(|(root, keys)| (root.clone(), keys)).unwrap_or_default()
}

fn parts_of(value: &mut Value) -> &mut Inputs {
    if let Value::Parts(parts) = value {
        return parts;
    }
    *value = Value::Parts(Inputs::new());
    parts_of(value)
}
