//! What external calls return and write, and the names of the objects that they can reach.
//!
//! ```text
//! read_port() = 7, read_port()#2 = 3, get_size():arg1[0] = 5
//! run_job():attempts = 0, take_lock():job->mode = 2, poll():(list->next)->key = 1
//! find_free() = arg1 + 1, get_config() = &defaults, find()#2 = find()
//! ```

use std::collections::BTreeMap;

use lockstep_ir::{Datum, External, ExternalResult, Pair, Side};

use super::Parser;
use super::scanner::Parsed;

const MAX_RESULT_COUNT: usize = 100_000;
/// The names of exposed objects that no variable has.
const UNNAMED_OBJECTS: [&str; 2] = ["heap", "temporary"];

/// The part of a call that an assignment sets.
pub(super) enum CallPart {
    Result,
    /// The elements behind the argument at this position.
    Argument(usize),
    /// The exposed object of this name.
    Object(String),
}

/// The external results so far, in the order in which they were first named.
#[derive(Default)]
pub(super) struct Results<'p> {
    pub(super) all: Vec<ExternalResult>,
    /// For each function, where its calls are in `all`, and the last whose value was given whole.
    calls: BTreeMap<&'p str, (Vec<usize>, usize)>,
}

impl Parser<'_, '_> {
    /// What follows the name of an external function: the index of a call, if it has one, and a part.
    pub(super) fn parse_call(&mut self, function: &External) -> Parsed<(Option<usize>, CallPart)> {
        self.scanner.expect("(")?;
        self.scanner.expect(")")?;
        let call = self.parse_ordinal()?;
        if !self.scanner.eat(":") {
            return Ok((call, CallPart::Result));
        }
        let start = self.scanner.start();
        let name = self.parse_object_name()?;
        match ExternalResult::parse_argument_name(&name) {
            Some(position) => Ok((call, CallPart::Argument(position))),
            None if function.runs_other_code() => Ok((call, CallPart::Object(name))),
            None => {
                let message = format!("`{}` cannot write `{name}`", function.name);
                Err(self.scanner.error_at(start, message))
            }
        }
    }

    /// Whether a pointer into an object is next, rather than a number.
    pub(super) fn is_object_next(&mut self) -> bool {
        let rest = self.scanner.rest();
        let word = rest.split(|character| !super::scanner::is_word_character(character)).next();
        rest.starts_with(['&', '(']) || word.is_some_and(|word| may_name_object(self.pair, word))
    }

    /// `arg1`, `table + 2`, `&table[2]`, `&defaults` or `find()#2`.
    pub(super) fn parse_exposed_pointer(&mut self) -> Parsed<Datum> {
        let has_ampersand = self.scanner.eat("&");
        let target = self.parse_object_name()?;
        Ok(Datum::Alias { target, offset: self.parse_offset(has_ampersand)? })
    }

    /// `count`, `arg1`, `find()` or an expression in parentheses, and then perhaps `#2`.
    fn parse_object_name(&mut self) -> Parsed<String> {
        let start = self.scanner.start();
        let mut name = if self.scanner.rest().starts_with('(') {
            let mut depth = 0;
            let text = self.scanner.skip(|character| {
                let is_inside = character != '\n' && (depth > 1 || character != ')');
                depth += i32::from(character == '(') - i32::from(character == ')');
                is_inside
            });
            self.scanner.expect(")")?;
            format!("{text})")
        } else {
            match self.scanner.word() {
                "" => {
                    return Err(self.scanner.expected("a variable or an argument such as `arg1`"));
                }
                word if may_name_object(self.pair, word) => word.to_owned(),
                word => {
                    let message = format!("neither version has a variable `{word}` in memory");
                    return Err(self.scanner.error_at(start, message));
                }
            }
        };
        if self.scanner.eat("()") {
            name += "()";
        }
        if let Some(index @ 1..) = self.parse_ordinal()? {
            name += &format!("#{}", index + 1);
        }
        Ok(name)
    }

    /// The index from 0 that a `#` and a count from 1 stand for, if that is next.
    fn parse_ordinal(&mut self) -> Parsed<Option<usize>> {
        if !self.scanner.eat("#") {
            return Ok(None);
        }
        let start = self.scanner.start();
        match usize::try_from(self.scanner.index()?) {
            Ok(count @ 1..=MAX_RESULT_COUNT) => Ok(Some(count - 1)),
            _ => Err(self.scanner.error_at(start, format!("count from 1 to {MAX_RESULT_COUNT}"))),
        }
    }
}

/// Whether `name` is that of an argument, or of something that a run could expose.
fn may_name_object(pair: &Pair, name: &str) -> bool {
    let is_declared = |side: Side| {
        let program = &pair.programs[side];
        let mut locals = program.functions.values().flat_map(|function| function.locals.values());
        program.globals.values().any(|global| global.name == name)
            || program.externals.values().any(|external| external.name == name)
            || locals.any(|local| local.name.as_deref() == Some(name))
    };
    ExternalResult::parse_argument_name(name).is_some()
        || UNNAMED_OBJECTS.contains(&name)
        || pair.inputs.iter().any(|input| input.name == name)
        || Side::BOTH.into_iter().any(is_declared)
}

impl<'p> Results<'p> {
    /// The result of one call. With no number that is the first, except that each whole value goes
    /// to the call after the last one's.
    pub(super) fn entry(
        &mut self,
        name: &'p str,
        call: Option<usize>,
        is_complete: bool,
    ) -> Result<&mut ExternalResult, String> {
        let (positions, next) = self.calls.entry(name).or_default();
        let call = call.unwrap_or(if is_complete { *next } else { 0 });
        if is_complete {
            *next = call + 1;
        }
        while positions.len() <= call {
            if self.all.len() == MAX_RESULT_COUNT {
                return Err(format!("the limit is {MAX_RESULT_COUNT} external results"));
            }
            positions.push(self.all.len());
            self.all.push(ExternalResult::new(name, Datum::Zero));
        }
        Ok(&mut self.all[positions[call]])
    }
}
