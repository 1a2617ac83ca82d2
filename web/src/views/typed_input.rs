//! One input as a list of scalars, which a picture can change and the worker can run.
//!
//! Invariant: its [text](TypedInput::text) and its [inputs](TypedInput::inputs) are the same input.

use lockstep_region::{Inputs, Region};
use lockstep_report::{Input, InputKind, Value, Witness};

use super::{floats, stdin};

const NULL: &str = "NULL";
/// A pointer to zeros.
const NOT_NULL: &str = "{}";

/// Scalars by their paths, such as `p`, `0`, `x`. What is left out is zero.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct TypedInput {
    scalars: Vec<(Vec<String>, String)>,
    /// The results of external calls and the standard input, as they are typed.
    externals: Vec<String>,
}

impl TypedInput {
    /// The input of a witness.
    pub fn from_witness(witness: &Witness) -> Self {
        let externals = witness
            .assignments
            .iter()
            .filter(|assignment| {
                is_external(assignment) || stdin::split_literal(assignment).is_some()
            })
            .cloned()
            .collect();
        let mut input = Self { scalars: Vec::new(), externals };
        for (name, value) in &witness.inputs {
            input.flatten(name.split('.').map(str::to_owned).collect(), value);
        }
        input
    }

    fn flatten(&mut self, path: Vec<String>, value: &Value) {
        match value {
            Value::Null => self.scalars.push((path, NULL.into())),
            Value::Text(text) => self.scalars.push((path, text.clone())),
            Value::Parts(parts) if parts.is_empty() => self.scalars.push((path, NOT_NULL.into())),
            Value::Parts(parts) => parts.iter().for_each(|(key, part)| {
                self.flatten(path.iter().chain([key]).cloned().collect(), part);
            }),
        }
    }

    /// Reads text that gives one scalar an assignment, as [`text`](Self::text) does.
    pub fn read(text: &str) -> Option<Self> {
        let mut input = Self::default();
        let split = stdin::split_literal(text);
        let others = split.as_ref().map_or(text, |(others, _)| others);
        for assignment in
            others.split(',').map(str::trim).filter(|_| split.is_none() || !others.is_empty())
        {
            let (target, value) = assignment.split_once('=')?;
            if is_external(assignment) {
                input.externals.push(assignment.into());
                continue;
            }
            let value = value.trim();
            let is_scalar = [NULL, NOT_NULL].contains(&value) || floats::rank(value).is_some();
            // C reads a leading zero as octal.
            let is_octal = value.parse::<i128>().is_ok_and(|number| number.to_string() != value);
            let target = Region::parse(target).ok().filter(|_| is_scalar && !is_octal)?;
            let [scalar] = target.inputs() else { return None };
            input.put(&scalar.path, value.into());
        }
        input.externals.extend(split.map(|(_, literal)| format!("stdin = {literal}")));
        Some(input)
    }

    /// This input after the entry's inputs changed from `before` to `after`. A value follows an input
    /// that was renamed, and is dropped if its input has gone or has another type.
    pub fn migrate(mut self, before: &[Input], after: &[Input]) -> Self {
        self.scalars.retain_mut(|(path, _)| {
            let Some(index) = before.iter().position(|input| strip_name(path, input).is_some())
            else {
                return false;
            };
            let previous = &before[index];
            let is_new_name = |input: &&Input| before.iter().all(|other| other.name != input.name);
            let same_name = after.iter().find(|input| input.name == previous.name);
            let successor = same_name.or(after.get(index).filter(is_new_name));
            let Some(successor) = successor.filter(|input| input.type_name == previous.type_name)
            else {
                return false;
            };
            let keys = strip_name(path, previous).unwrap_or_default().iter().cloned();
            *path = successor.name.split('.').map(str::to_owned).chain(keys).collect();
            true
        });
        self
    }

    /// Whether each scalar is one of `inputs`, or part of one that is not a number.
    pub fn is_declared_by(&self, inputs: &[Input]) -> bool {
        self.scalars.iter().all(|(path, _)| {
            inputs.iter().any(|input| {
                let is_number = [InputKind::Integer, InputKind::Float].contains(&input.kind);
                strip_name(path, input).is_some_and(|keys| keys.is_empty() || !is_number)
            })
        })
    }

    /// The integer at a path. A pointer is 0 if it is null, and else 1.
    pub fn get(&self, path: &[String]) -> i128 {
        match self.literal(path) {
            Some(value) => value.parse().unwrap_or(i128::from(value == NOT_NULL)),
            None => self.scalars.iter().any(|scalar| scalar.0.starts_with(path)).into(),
        }
    }

    /// The scalar at a path as it is written, if it is given.
    pub fn literal(&self, path: &[String]) -> Option<&str> {
        self.scalars.iter().find(|scalar| scalar.0 == path).map(|scalar| scalar.1.as_str())
    }

    /// Sets the integer or the pointer at a path.
    pub fn set(&mut self, path: &[String], number: i128, is_pointer: bool) {
        let pointer = || if number == 0 { NULL } else { NOT_NULL }.into();
        self.put(path, if is_pointer { pointer() } else { number.to_string() });
    }

    /// Sets the scalar at a path, by its literal.
    pub fn put(&mut self, path: &[String], value: String) {
        match self.scalars.iter_mut().find(|scalar| scalar.0 == path) {
            Some(known) => known.1 = value,
            None => self.scalars.push((path.to_vec(), value)),
        }
    }

    /// The scalars that matter: none behind a null pointer, and no pointer that one goes through.
    fn live(&self) -> impl Iterator<Item = &(Vec<String>, String)> {
        let leads_to =
            |outer: &[String], inner: &[String]| inner.starts_with(outer) && inner != outer;
        self.scalars.iter().filter(move |(path, value)| {
            !self.scalars.iter().any(|(other, held)| {
                held == NULL && leads_to(other, path) || value == NOT_NULL && leads_to(path, other)
            })
        })
    }

    /// The input as the Run view takes it.
    pub fn text(&self) -> String {
        let assignment = |(path, value): &(Vec<String>, String)| {
            let part = |key: &String| match key.parse::<i64>() {
                Ok(index) => format!("[{index}]"),
                Err(_) => format!(".{key}"),
            };
            let target: String = path.iter().map(part).collect();
            format!("{} = {value}", target.trim_start_matches('.'))
        };
        self.live().map(assignment).chain(self.externals.clone()).collect::<Vec<_>>().join(", ")
    }

    /// The input as a region takes it.
    pub fn inputs(&self) -> Inputs {
        let mut inputs = Inputs::new();
        for (path, value) in self.live() {
            insert(&mut inputs, path, value);
        }
        inputs
    }
}

/// The keys of `path` after the name of `input`, if it starts with that name.
fn strip_name<'a>(path: &'a [String], input: &Input) -> Option<&'a [String]> {
    let (name, keys) = path.split_at_checked(input.name.split('.').count())?;
    (name.join(".") == input.name).then_some(keys)
}

fn insert(inputs: &mut Inputs, path: &[String], value: &str) {
    let Some((key, rest)) = path.split_first() else { return };
    let target = inputs.entry(key.clone()).or_insert_with(|| Value::Parts(Inputs::new()));
    match (target, value) {
        (Value::Parts(parts), _) if !rest.is_empty() => insert(parts, rest, value),
        (target, NULL) => *target = Value::Null,
        (_, NOT_NULL) => {}
        (target, _) => *target = Value::Text(value.into()),
    }
}

fn is_external(assignment: &str) -> bool {
    assignment.split('=').next().is_some_and(|target| target.contains("()"))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::views::sample;

    #[test]
    fn a_witness_is_spelled_scalar_by_scalar_and_read_back() {
        let input = TypedInput::from_witness(&sample(json!({
            "inputs": {"f.count": "-2", "p": {"0": {"next": null, "x": "0.5"}}, "q": {}},
            "assignments": ["q = {}", "read() = 7", "stdin = \"1, 2\""],
        })));
        let text =
            "f.count = -2, p[0].next = NULL, p[0].x = 0.5, q = {}, read() = 7, stdin = \"1, 2\"";
        assert_eq!(input.text(), text);
        assert_eq!(TypedInput::read(text), Some(input));
    }

    #[test]
    fn nothing_lies_behind_a_null_pointer() {
        let region = Region::parse("p != 0 && p->x == 3").unwrap();
        let (pointer, mut input) = (["p".to_owned()], TypedInput::read("p->x = 3").unwrap());
        assert_eq!((input.get(&pointer), region.contains(&input.inputs())), (1, Some(true)));
        input.set(&pointer, 0, true);
        assert_eq!((&*input.text(), region.contains(&input.inputs())), ("p = NULL", Some(false)));
        input.set(&pointer, 1, true);
        assert_eq!(input.text(), "p[0].x = 3");
    }

    #[test]
    fn values_follow_renamed_inputs_and_leave_with_removed_ones() {
        let declare = |inputs: &[[&str; 2]]| -> Vec<Input> {
            inputs.iter().map(|[name, ty]| sample(json!({"name": name, "type": ty}))).collect()
        };
        let before = declare(&[["n", "int"], ["p", "int *"], ["k", "int"]]);
        let migrate = |after: &[[&str; 2]]| {
            TypedInput::read("n = 1, p[2] = 3, k = 4")
                .unwrap()
                .migrate(&before, &declare(after))
                .text()
        };
        assert_eq!(
            migrate(&[["m", "int"], ["q", "int *"], ["k", "int"]]),
            "m = 1, q[2] = 3, k = 4"
        );
        assert_eq!(migrate(&[["k", "int"], ["p", "int"]]), "k = 4");
    }

    #[test]
    fn richer_text_is_not_guessed_at() {
        for text in ["", "a = {1, 2}", "s = \"ab\"", "n = 010", "n = 1, then n = 2", "q = a + 1"] {
            assert_eq!(TypedInput::read(text), None, "{text}");
        }
    }
}
