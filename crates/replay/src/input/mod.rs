//! Reads an input that is typed as a witness's assignments are formatted.
//!
//! ```text
//! n = 3, a[0] = 7; p = NULL; s = "abc"; box.w = 2; list->next->key = 1; b = {1, 2}; q = a + 1
//! stdin = "3\n1 2\n", read_port() = 7, run_job():attempts = 0
//! n = 1, then n = 2
//! ```
//!
//! What is left out is zero, except that a global which is never named keeps its initial value.
//! Every value that is accepted lies in its input's shape.

mod external;
mod scanner;
mod value;

use lockstep_interpreter::Runner;
use lockstep_ir::{Datum, Extent, External, Global, Inputs, Pair, Shape, Side, Type};
use lockstep_report::{InputError, Witness};

use self::external::{CallPart, Results};
use self::scanner::{ParseError, Parsed, Scanner};

/// Access paths and values nest no deeper than the interpreter lays them out.
const MAX_NESTING_DEPTH: usize = 128;
const MAX_CALL_COUNT: usize = 1000;

/// The inputs of consecutive calls, of which there is at least one.
pub(crate) fn parse(runner: &Runner<'_>, text: &str) -> Result<Vec<Inputs>, InputError> {
    let (pair, scanner) = (runner.pair(), Scanner::new(text));
    let mut parser = Parser { pair, scanner, depth: 0, aliases: Vec::new(), stdin: Vec::new() };
    let calls = parser.calls(runner).map_err(|error| error.locate(text))?;
    Ok(runner.completed(&calls).into_owned())
}

struct Parser<'p, 't> {
    pair: &'p Pair,
    scanner: Scanner<'t>,
    depth: usize,
    /// The inputs that this call's aliases point into, each with the error if it is null.
    aliases: Vec<(usize, ParseError)>,
    /// The bytes of standard input so far.
    stdin: Vec<u8>,
}

/// The shape of a value, which is not known for what an external function points at or writes.
type ValueShape<'p> = Option<&'p Shape>;

/// The left side of an assignment.
struct AccessPath<'p> {
    root: Root<'p>,
    path: Vec<Part>,
}

enum Root<'p> {
    Input(usize),
    External { function: &'p External, call: Option<usize>, part: CallPart },
}

#[derive(Clone)]
enum Part {
    Element(i64),
    Field(String),
}

impl<'p> Parser<'p, '_> {
    fn calls(&mut self, runner: &Runner<'_>) -> Parsed<Vec<Inputs>> {
        let mut calls = Vec::new();
        let mut results = Results::default();
        loop {
            let mut given = vec![None; self.pair.inputs.len()];
            let has_next = self.assignments(&mut given, &mut results)?;
            let value = |(input, given): (usize, Option<Datum>)| {
                given.or_else(|| runner.initial_value(input)).unwrap_or_default()
            };
            let values: Vec<_> = given.into_iter().enumerate().map(value).collect();
            let mut aliases = std::mem::take(&mut self.aliases).into_iter();
            if let Some((_, error)) = aliases.find(|(input, _)| values[*input] == Datum::Zero) {
                return Err(error);
            }
            calls.push(Inputs { values, ..Inputs::default() });
            if !has_next {
                calls[0].externals = results.all;
                calls[0].stdin = std::mem::take(&mut self.stdin);
                return Ok(calls);
            } else if calls.len() == MAX_CALL_COUNT {
                let start = self.scanner.start();
                return Err(self
                    .scanner
                    .error_at(start, format!("the limit is {MAX_CALL_COUNT} calls")));
            }
        }
    }

    /// Reads one call's assignments, and says whether another call follows.
    fn assignments(
        &mut self,
        given: &mut [Option<Datum>],
        results: &mut Results<'p>,
    ) -> Parsed<bool> {
        let is_separator = |character: char| matches!(character, ',' | ';' | '\n');
        loop {
            self.scanner.skip(|character| is_separator(character) || character.is_whitespace());
            let after_then = self.scanner.after(Witness::NEXT_CALL);
            if after_then.is_some_and(|rest| !rest.trim_start().starts_with(['=', '[', '.', '-'])) {
                return Ok(self.scanner.eat(Witness::NEXT_CALL));
            } else if self.scanner.rest().is_empty() {
                return Ok(false);
            }
            let is_input = |input: &lockstep_ir::Input| input.name == Global::STANDARD_INPUT;
            if !self.pair.inputs.iter().any(is_input)
                && self.scanner.eat_name(Global::STANDARD_INPUT)
            {
                self.parse_stdin()?;
            } else {
                self.assignment(given, results)?;
            }
            if !self.scanner.rest().chars().next().is_none_or(is_separator) {
                return Err(self.scanner.expected("a comma"));
            }
        }
    }

    /// `= "text"`. Adjacent literals are joined, and so are the texts of several assignments.
    fn parse_stdin(&mut self) -> Parsed<()> {
        self.scanner.expect("=")?;
        if !self.scanner.rest().starts_with('"') {
            return Err(self.scanner.expected("a string such as `\"1 2\\n\"`"));
        }
        while self.scanner.rest().starts_with('"') {
            self.stdin.extend(self.scanner.quoted('"')?);
        }
        Ok(())
    }

    fn assignment(&mut self, given: &mut [Option<Datum>], results: &mut Results<'p>) -> Parsed<()> {
        let start = self.scanner.start();
        let is_address = self.scanner.eat("&");
        let AccessPath { root, mut path } = self.parse_access_path()?;
        let error = |message: String| self.scanner.error_at(start, message);
        let result_shape;
        let (mut datum, mut value_shape) = match root {
            Root::Input(input) => {
                let shape = &self.pair.shapes[self.pair.inputs[input].shape];
                let is_reference = matches!(shape, Shape::Pointer(_, Extent::Reference));
                if is_reference && !is_address {
                    path.insert(0, Part::Element(0));
                } else if is_address && !(is_reference && path.is_empty()) {
                    return Err(error("only the address of a `T &x` can be set".into()));
                }
                (given[input].get_or_insert_default(), Some(shape))
            }
            Root::External { .. } if is_address => {
                return Err(error("a call has no address".into()));
            }
            Root::External { function, call, part } => {
                let is_complete = path.is_empty() && matches!(part, CallPart::Result);
                let result = results.entry(&function.name, call, is_complete).map_err(error)?;
                result_shape = match function.result {
                    Some(Type::Int(ty)) => Some(Shape::Int(self.pair.programs.old.range(ty))),
                    Some(Type::Float(ty)) => Some(Shape::Float(ty)),
                    _ => None,
                };
                match part {
                    CallPart::Argument(position) => {
                        (result.writes.entry(position).or_default(), None)
                    }
                    CallPart::Object(name) => (result.stores.entry(name).or_default(), None),
                    CallPart::Result => (&mut result.value, result_shape.as_ref()),
                }
            }
        };
        self.depth = path.len();
        for part in path {
            (datum, value_shape) = descend(self.pair, datum, value_shape, part).map_err(error)?;
        }
        self.scanner.expect("=")?;
        self.value(datum, value_shape)?;
        self.depth = 0;
        Ok(())
    }

    fn parse_access_path(&mut self) -> Parsed<AccessPath<'p>> {
        let start = self.scanner.start();
        let mut stars = 0;
        while self.scanner.eat("*") {
            stars += 1;
        }
        let mut access_path = if self.scanner.eat("(") {
            let inner = self.nested(Self::parse_access_path)?;
            self.scanner.expect(")")?;
            inner
        } else {
            AccessPath { root: self.root()?, path: Vec::new() }
        };
        loop {
            if self.scanner.eat("->") {
                access_path.path.extend([Part::Element(0), self.field()?]);
            } else if let Some(part) = self.part()? {
                access_path.path.push(part);
            } else {
                break;
            }
        }
        access_path.path.extend(std::iter::repeat_n(Part::Element(0), stars));
        if access_path.path.len() > MAX_NESTING_DEPTH {
            return Err(self.scanner.error_at(start, "this is nested too deeply"));
        }
        Ok(access_path)
    }

    /// A `[3]` or a `.x`, if one is next.
    fn part(&mut self) -> Parsed<Option<Part>> {
        if self.scanner.eat("[") {
            let index = self.scanner.index()?;
            self.scanner.expect("]")?;
            return Ok(Some(Part::Element(index)));
        }
        let is_fraction =
            |after: &str| after.starts_with(|character: char| character.is_ascii_digit());
        let is_field = self.scanner.rest().strip_prefix('.').is_some_and(|rest| !is_fraction(rest));
        if is_field && self.scanner.eat(".") { self.field().map(Some) } else { Ok(None) }
    }

    fn field(&mut self) -> Parsed<Part> {
        match self.scanner.word() {
            "" => Err(self.scanner.expected("the name of a field")),
            name => Ok(Part::Field(name.to_owned())),
        }
    }

    fn root(&mut self) -> Parsed<Root<'p>> {
        let (pair, start) = (self.pair, self.scanner.start());
        let is_next = |&input: &usize| {
            self.scanner.after(&pair.inputs[input].name).is_some_and(|rest| !rest.starts_with('('))
        };
        let inputs = (0..pair.inputs.len()).filter(is_next);
        if let Some(input) = inputs.max_by_key(|&input| pair.inputs[input].name.len()) {
            self.scanner.eat(&pair.inputs[input].name);
            return Ok(Root::Input(input));
        }
        if !self
            .scanner
            .rest()
            .starts_with(|character: char| character.is_alphabetic() || "_$".contains(character))
        {
            return Err(self.scanner.expected("the name of an input"));
        }
        let name = self.scanner.word();
        let programs = Side::BOTH.map(|side| &pair.programs[side]);
        let mut externals = programs.iter().flat_map(|program| program.externals.values());
        let Some(function) = externals.find(|function| function.name == name) else {
            return Err(self.scanner.error_at(start, unknown_name(pair, name)));
        };
        let (call, part) = self.parse_call(function)?;
        Ok(Root::External { function, call, part })
    }

    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.depth >= MAX_NESTING_DEPTH {
            let start = self.scanner.start();
            return Err(self.scanner.error_at(start, "this is nested too deeply"));
        }
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }
}

/// One part of a value, which becomes an aggregate if it is not one yet.
fn descend<'d, 'p>(
    pair: &'p Pair,
    datum: &'d mut Datum,
    value_shape: ValueShape<'p>,
    part: Part,
) -> Result<(&'d mut Datum, ValueShape<'p>), String> {
    let inner = value_shape.map(|shape| shape_of(pair, shape, &part)).transpose()?;
    if let Datum::Alias { target, .. } = datum {
        return Err(format!("this points into `{target}`, so set the element of `{target}`"));
    }
    let datum = match part {
        Part::Element(index) => datum.get_element_mut(index),
        Part::Field(name) => datum.get_field_mut(&name),
    };
    Ok((datum, inner))
}

fn shape_of<'p>(pair: &'p Pair, aggregate: &Shape, part: &Part) -> Result<&'p Shape, String> {
    const FARTHEST: i64 = 1 << 40;
    let up_to = |length: u64| 0..length.min(FARTHEST as u64) as i64;
    let (element, indices) = match (aggregate, part) {
        (Shape::Struct(fields), Part::Field(name)) => {
            let field = fields.iter().find(|field| field.0 == *name);
            let names = fields.iter().map(|field| &*field.0);
            let missing = || format!("there is no field `{name}`, only {}", listed(names));
            return field.map(|field| &pair.shapes[field.1]).ok_or_else(missing);
        }
        (Shape::Pointer(..), Part::Field(name)) => {
            return Err(format!("this is a pointer, so write `->{name}`"));
        }
        (_, Part::Field(_)) => return Err(format!("{} has no fields", kind_of(aggregate))),
        (Shape::Pointer(element, Extent::Unknown), _) => (element, -FARTHEST..FARTHEST),
        (Shape::Pointer(element, Extent::Reference), _) => (element, 0..1),
        (Shape::Pointer(element, Extent::Elements(length)), _)
        | (Shape::Array(element, Some(length)), _) => (element, up_to(*length)),
        (Shape::Pointer(element, Extent::Unbounded) | Shape::Array(element, None), _) => {
            (element, 0..FARTHEST)
        }
        _ => return Err(format!("{} has no elements", kind_of(aggregate))),
    };
    match part {
        Part::Element(index) if !indices.contains(index) => {
            Err(format!("index {index} is not from {} to {}", indices.start, indices.end - 1))
        }
        _ => Ok(&pair.shapes[*element]),
    }
}

fn kind_of(shape: &Shape) -> &'static str {
    match shape {
        Shape::Opaque => "a value that is never read",
        Shape::Int(_) => "an integer",
        Shape::Float(_) => "a floating-point number",
        Shape::Pointer(..) => "a pointer",
        Shape::Array(..) => "an array",
        Shape::Struct(_) => "a struct",
    }
}

fn unknown_name(pair: &Pair, name: &str) -> String {
    let entry = &pair.entry_function(Side::Old).name;
    if pair.inputs.is_empty() {
        return format!("`{name}` is not an input: `{entry}` has none");
    }
    let inputs = listed(pair.inputs.iter().map(|input| &*input.name));
    format!("`{name}` is not an input: `{entry}` takes {inputs}")
}

fn listed<'a>(mut names: impl Iterator<Item = &'a str>) -> String {
    let mut listed: Vec<_> = names.by_ref().take(12).map(|name| format!("`{name}`")).collect();
    listed.extend(names.next().map(|_| "…".to_owned()));
    listed.join(", ")
}
