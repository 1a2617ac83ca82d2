//! Declarations for the names that code uses without its headers.
//!
//! They are tried only once the code as it is has been rejected. If every missing name can be
//! inferred, the answer lists each as a guess. Otherwise the error carries declarations to complete.

use std::collections::BTreeSet;

use lockstep_ir::{Side, Sides};
use lockstep_report::Diagnostic;
use lockstep_syntax::ast::Item;
use lockstep_syntax::{HeaderGuess, MissingName, NameRole, RawToken, tokens};

use crate::diagnostic::in_version;
use crate::unit::Unit;
use crate::{Prepared, Request, prepare_once};

/// Each round reads both versions again, and finds one more name in each function.
const MAX_ROUND_COUNT: usize = 24;
const MAX_SOURCE_BYTES: usize = 1 << 16;

/// What a missing name is taken to be.
struct Inference {
    name: String,
    /// The replacement text of a macro that has the same effect. `None` for an unknown constant.
    replacement: Option<String>,
    /// A predicate for the assumption `headers`, or `None` if it is only a placeholder.
    meaning: Option<String>,
    /// The text that the user can complete.
    declaration: String,
}

/// Does the work of [`prepare`](crate::prepare).
pub(crate) fn prepare_with_inferences(
    sources: Sides<&str>,
    request: &Request,
) -> Result<Prepared, Vec<Diagnostic>> {
    let mut missing = Vec::new();
    let mut errors = match prepare_once(sources, request, &[], &mut missing) {
        Err(errors)
            if !missing.is_empty()
                && sources.old.len().max(sources.new.len()) <= MAX_SOURCE_BYTES =>
        {
            errors
        }
        result => return result,
    };
    let (tokens, mut inferences) = (sources.map(tokens), Vec::<Inference>::new());
    for _ in 0..MAX_ROUND_COUNT {
        if !add_inferences(&mut inferences, &mut missing, &tokens) {
            break;
        }
        let constants = inferences.iter().filter(|inference| inference.replacement.is_none());
        let constants: Vec<_> = constants.map(|inference| inference.name.clone()).collect();
        let defines = inferences.iter().filter_map(|inference| {
            Some(format!("{}={}", inference.name, inference.replacement.as_ref()?))
        });
        let inferred_defines: Vec<_> = defines.collect();
        let define = &[request.define, &inferred_defines].concat();
        let result =
            prepare_once(sources, &Request { define, ..*request }, &constants, &mut missing);
        let guesses = inferences.iter().map(|Inference { name, meaning, .. }| {
            Some(HeaderGuess::InferredName { name: name.clone(), meaning: meaning.clone()? })
        });
        if let (Ok(mut prepared), Some(guesses)) = (result, guesses.collect::<Option<Vec<_>>>()) {
            prepared.header_guesses.iter_mut().for_each(|own| own.extend_from_slice(&guesses));
            return Ok(Prepared { inferred_defines, ..prepared });
        }
    }
    // The names that follow a use of an incomplete struct show only once its members are declared.
    for _ in 0..MAX_ROUND_COUNT * usize::from(!inferences.is_empty()) {
        let declarations = errors[0].declarations.insert(format_declarations(&inferences));
        let completed = sources.map(|source| format!("{declarations}{source}"));
        let result =
            prepare_once(completed.as_ref().map(String::as_str), request, &[], &mut missing);
        if result.is_ok() || !add_inferences(&mut inferences, &mut missing, &tokens) {
            break;
        }
    }
    Err(errors)
}

/// Drains `missing` into `inferences`, and returns whether any is new.
fn add_inferences(
    inferences: &mut Vec<Inference>,
    missing: &mut Vec<MissingName>,
    tokens: &Sides<Vec<RawToken>>,
) -> bool {
    let earlier_count = inferences.len();
    for name in missing.drain(..) {
        if inferences.iter().all(|known| known.name != name.name) {
            // Distinct placeholders, so that they hide no constant that is swapped for another.
            let constants = inferences.iter().filter(|known| known.replacement.is_none());
            let placeholder = constants.count() + 1;
            inferences.extend(infer_declaration(name, placeholder, tokens));
        }
    }
    inferences.len() > earlier_count
}

fn format_declarations(inferences: &[Inference]) -> String {
    inferences.iter().map(|inference| format!("{}\n", inference.declaration)).collect()
}

/// Each error about an undeclared name, as a report would have it, with that name.
pub(crate) fn list_undeclared_names(units: &Sides<Unit<'_>>) -> Vec<(Diagnostic, MissingName)> {
    let list_in_version = |side: Side| {
        let unit = &units[side];
        let in_items = unit.tree.items.iter().filter_map(|item| match item {
            Item::Invalid(invalid) => Some(&invalid.text.diagnostic),
            _ => None,
        });
        let errors =
            in_items.chain(unit.functions.values().filter_map(|facts| facts.diagnostic.as_deref()));
        errors
            .filter_map(move |error| Some((error.missing.as_deref()?.clone(), error)))
            .map(move |(name, error)| (in_version(side, unit.lines, error), name))
    };
    Side::BOTH.into_iter().flat_map(list_in_version).collect()
}

/// `None` if the name is more likely a mistake than a header's. A constant is declared as `placeholder`.
fn infer_declaration(
    MissingName { name, role }: MissingName,
    placeholder: usize,
    tokens: &Sides<Vec<RawToken>>,
) -> Option<Inference> {
    let has_sequence = |first: &str, second: &str| {
        tokens
            .old
            .windows(2)
            .chain(tokens.new.windows(2))
            .any(|pair| pair[0].text == first && pair[1].text == second)
    };
    let is_macro_name = name.len() > 1 && !name.contains(char::is_lowercase);
    let is_type = matches!(role, NameRole::Type(_));
    if has_sequence("define", &name) || is_type && has_sequence(&name, ";") {
        // The other version declares it.
        return None;
    }
    let members = || format_members(&name, tokens);
    let (replacement, meaning, declaration) = match role {
        NameRole::Type(Some(ty)) => {
            (Some(ty.clone()), Some(format!("is `{ty}`")), format!("typedef {ty} {name};"))
        }
        NameRole::Type(None) if has_sequence("struct", &name) => {
            (Some(name.clone()), None, format!("typedef struct {name} {name};"))
        }
        NameRole::Type(None) if let Some(members) = members() => (
            Some(format!("struct {name}")),
            None,
            format!("typedef struct {name} {{ {members}}} {name};"),
        ),
        NameRole::Type(None) => {
            let mut uses = tokens
                .old
                .windows(2)
                .chain(tokens.new.windows(2))
                .filter(|pair| pair[0].text == name);
            let is_handle = uses.all(|pair| pair[1].text == "*");
            let replacement = if is_handle { format!("struct {name}") } else { "int".into() };
            (
                Some(replacement),
                is_handle.then(|| "is a struct".into()),
                format!("typedef int {name};"),
            )
        }
        NameRole::Struct => {
            (Some(name.clone()), None, format!("struct {name} {{ {}}};", members()?))
        }
        NameRole::Specifier if is_macro_name => {
            (Some(String::new()), Some("expands to nothing".into()), format!("#define {name}"))
        }
        NameRole::Value
            if let Some(value) = ["FALSE", "TRUE"].iter().position(|&own| own == name) =>
        {
            (
                Some(value.to_string()),
                Some(format!("is {value}")),
                format!("#define {name} {value}"),
            )
        }
        NameRole::Value if is_macro_name => {
            // A constant that replaces a number has that number's value, which is not known here.
            let is_in_both = Side::BOTH
                .into_iter()
                .all(|side| tokens[side].iter().any(|token| token.text == name));
            (
                None,
                is_in_both.then(|| "is an `int` constant".into()),
                format!("#define {name} {placeholder}"),
            )
        }
        NameRole::Specifier | NameRole::Value => return None,
    };
    Some(Inference { name, replacement, meaning, declaration })
}

/// The members that the code names of variables of the struct `name`, as `int`s unless their use
/// shows a pointer or a struct. `None` if there is none.
fn format_members(name: &str, both: &Sides<Vec<RawToken>>) -> Option<String> {
    let (mut declarations, mut known) = (Vec::new(), BTreeSet::new());
    for tokens in [&both.old, &both.new] {
        let texts: Vec<_> = tokens.iter().map(|token| &*token.text).collect();
        let get_declared =
            |index: usize| texts[index + 1..].iter().find(|&&text| !matches!(text, "*" | "const"));
        let variables: BTreeSet<_> = (0..texts.len())
            .filter(|&index| texts[index] == name)
            .filter_map(get_declared)
            .collect();
        for (index, window) in texts.windows(4).enumerate() {
            let [variable, "->" | ".", member, next] = *window else { continue };
            let is_link = next == "->"
                || index >= 2 && texts[index - 1] == "=" && texts[index - 2] == variable;
            let is_text = index >= 2
                && texts[index - 1] == "("
                && ["mem", "str"].iter().any(|prefix| texts[index - 2].starts_with(prefix));
            if variables.contains(&variable) && tokens[index + 2].is_word && known.insert(member) {
                declarations.push(match next {
                    _ if is_link => format!("struct {name} *{member}; "),
                    "." => format!("struct {{ {}}} {member}; ", format_inner_members(member, both)),
                    _ if is_text => format!("char *{member}; "),
                    "[" => format!("int *{member}; "),
                    _ => format!("int {member}; "),
                });
            }
        }
    }
    (!declarations.is_empty()).then(|| declarations.concat())
}

/// Declares as an `int` each name that follows `member` and a dot.
fn format_inner_members(member: &str, tokens: &Sides<Vec<RawToken>>) -> String {
    let uses = tokens.old.windows(3).chain(tokens.new.windows(3));
    let uses = uses.filter(|window| window[0].text == member && window[1].text == ".");
    let names: BTreeSet<_> = uses.map(|window| &window[2].text).collect();
    names.into_iter().map(|name| format!("int {name}; ")).collect()
}
