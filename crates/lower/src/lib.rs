//! From two C files to the [`Pair`]s that the engines decide.
//!
//! This is the only crate that knows what C means. It checks each version and lowers it to the IR
//! under the chosen integer model, then matches the two: entries, inputs, globals and functions.
//! What it does not understand it rejects by name and source location, but only if an entry reaches it.
//!
//! ```
//! use lockstep_ir::{Change, Sides};
//!
//! let old = "int half(int n) { return n / 2; }";
//! let new = "int half(int n) { return n >> 1; }";
//! let prepared = lockstep_lower::prepare(Sides { old, new }, &Default::default()).unwrap();
//! let pair = &prepared.pairs[0];
//! assert_eq!(pair.inputs[0].name, "n");
//! assert_eq!(pair.functions[0].change, Change::Modified);
//! ```

mod address_flow;
mod assumption;
mod context;
mod diagnostic;
mod effects;
mod escaping;
mod exposure;
mod graph;
mod header_guesses;
mod inference;
mod layout;
mod library;
mod linkage;
mod liveness;
mod matching;
mod nan_sign;
mod offset_bounds;
mod order;
mod parse;
mod reachability;
mod restrict;
mod term;
mod translate;
mod types;
mod unit;

use lockstep_budget::Budget;
use lockstep_ir::{Pair, Relaxation, Side, Sides};
use lockstep_report::{Diagnostic, Headers, IntegerModel, Severity};
pub use lockstep_syntax::HeaderGuess;
use lockstep_syntax::{LineIndex, MissingName};

use crate::context::PairContext;
use crate::diagnostic::{in_options, in_version};
use crate::matching::Texts;
pub use crate::matching::{calls_realloc, may_copy_uninitialised};
use crate::translate::{InputModel, InputState};
use crate::unit::Unit;

/// The options that bear on what the two versions mean.
#[derive(Clone, Copy, Debug, Default)]
pub struct Request<'a> {
    /// The function to compare. By default `main`, or else every function that other code can call.
    pub entry: Option<&'a str>,
    /// What signed overflow means.
    pub ints: IntegerModel,
    /// C conditions on the entry's inputs.
    pub assume: &'a [String],
    /// External functions whose result depends only on their arguments and on memory.
    pub pure: &'a [String],
    /// Whether the old version defines the valid inputs.
    pub reference: bool,
    /// The premises that the pairs must do without.
    pub relaxations: &'a [Relaxation],
    /// Macros that both versions start with.
    pub define: &'a [String],
    /// Where the user's own headers come from.
    pub headers: Option<&'a Headers>,
    /// Counts a step for each token, statement and operand. Once it is exhausted, the result is an error.
    pub budget: Option<&'a Budget<'a>>,
}

/// Two versions, ready for the engines.
#[derive(Clone, Debug)]
pub struct Prepared {
    /// One for each entry that is compared. Never empty. They are in the order of the old version,
    /// or in a large file by their distance from a change.
    pub pairs: Vec<Pair>,
    /// Doubts about the text that some entry reaches.
    pub warnings: Vec<Diagnostic>,
    /// Sentences on how the versions were matched: types that differ, parameters that one version
    /// ignores, and roots that only one version has.
    pub notes: Vec<String>,
    /// For each of `pairs`, the guesses about missing headers that its answer may rest on.
    pub header_guesses: Vec<Vec<HeaderGuess>>,
    /// The functions with external linkage that only one version defines, unless an entry was
    /// requested or is `main`.
    pub unmatched_exports: Sides<Vec<String>>,
    /// The entries that are not compared, since they and all that they reach are unchanged.
    pub unaffected_entries: Vec<String>,
    /// The macros that stand for the declarations of missing headers, in the form of [`Request::define`].
    pub inferred_defines: Vec<String>,
}

/// Checks, lowers and matches two versions.
///
/// # Errors
///
/// At least one error, and then the warnings about the files as a whole, which may explain it.
pub fn prepare(sources: Sides<&str>, request: &Request) -> Result<Prepared, Vec<Diagnostic>> {
    inference::prepare_with_inferences(sources, request)
}

/// Like [`prepare`], with `inferred_constants` declared. It adds to `missing` the undeclared names
/// that the errors are about.
fn prepare_once(
    sources: Sides<&str>,
    request: &Request,
    inferred_constants: &[String],
    missing: &mut Vec<MissingName>,
) -> Result<Prepared, Vec<Diagnostic>> {
    let versions = parse::both(sources, request).map_err(|error| vec![error])?;
    let lines = sources.map(LineIndex::new);
    let translate = |input_model, context: &PairContext| {
        Sides::try_from_fn(|side| {
            let input = InputState::new(input_model, request, side);
            let mut unit =
                Unit::new(&versions[side].parsed.unit, &lines[side], request, input, context);
            unit.records.completions.clone_from(&context.completions[side]);
            unit.inferred_constants = inferred_constants;
            translate::translate(&mut unit)
                .map_err(|exhausted| vec![in_options(&exhausted.into())])?;
            linkage::mark_exports(&mut unit);
            Ok::<_, Vec<Diagnostic>>(unit)
        })
    };
    let mut units = translate(InputModel::default(), &PairContext::default())?;
    let (input_model, context) =
        (InputModel::select(&units, request), PairContext::from_units(&units, request.relaxations));
    if input_model != InputModel::default() || context != PairContext::default() {
        drop(units);
        units = translate(input_model, &context)?;
    }

    let mut general = Vec::new();
    for side in Side::BOTH {
        let found = versions[side].parsed.diagnostics.iter().chain(&units[side].diagnostics);
        general.extend(found.map(|diagnostic| in_version(side, &lines[side], diagnostic)));
    }
    let (errors, mut warnings): (Vec<_>, _) =
        general.into_iter().partition(|diagnostic| diagnostic.severity == Severity::Error);
    let conditions = assumption::Conditions::new(
        request,
        versions.as_ref().map(|version| &version.conditions[..]),
    );
    let implicit_functions = units.as_ref().map(header_guesses::find_implicit_functions);
    let undeclared = inference::list_undeclared_names(&units);
    let matched = if errors.is_empty() {
        let has_line_macro = (versions.old.headers.iter().map(String::as_str))
            .chain([sources.old])
            .any(|text| text.contains("__LINE__") || text.contains("__COUNTER__"));
        let texts = Texts {
            sources,
            has_same_headers: versions.old.headers == versions.new.headers,
            has_line_macro,
        };
        matching::match_versions(units, texts, request, &conditions)
    } else {
        Err(errors)
    };
    match matched {
        Ok(mut prepared) => {
            warnings.append(&mut prepared.warnings);
            let find_guesses = |pair: &Pair| {
                let entries = Sides::from_fn(|side| {
                    let omitted = prepared.unaffected_entries.iter().map(String::as_str);
                    Vec::from_iter(
                        omitted
                            .filter(|_| std::ptr::eq(pair, &prepared.pairs[0]))
                            .chain([&*pair.entry_function(side).name]),
                    )
                });
                header_guesses::find_guesses(entries, &versions, &implicit_functions)
            };
            let header_guesses = prepared.pairs.iter().map(find_guesses).collect();
            Ok(Prepared { warnings, header_guesses, ..prepared })
        }
        Err(mut errors) => {
            missing.extend(
                undeclared
                    .into_iter()
                    .filter(|(error, _)| errors.contains(error))
                    .map(|(_, name)| name),
            );
            for side in Side::BOTH {
                parse::add_missing_header_help(
                    &mut errors,
                    side,
                    &versions[side].parsed.unit,
                    &lines[side],
                );
            }
            Err([errors, warnings].concat())
        }
    }
}
