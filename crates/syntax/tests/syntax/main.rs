//! The front end, through its public interface.

mod gcc;
mod grammar;
mod guesses;
mod headers;
mod includes;
mod limits;
mod literals;
mod messages;
mod preprocessor;
mod recovery;
mod text;

use lockstep_syntax::ast::*;
use lockstep_syntax::{Diagnostic, Severity, Span, parse, parse_with_expressions};

/// Every error, whether of the file or of an item.
fn errors(text: &str) -> Vec<Diagnostic> {
    let parsed = parse(text);
    let of_items = parsed.unit.items.into_iter().filter_map(|item| match item {
        Item::Invalid(InvalidItem { text, .. })
        | Item::Function(FunctionDefinition { body: Body::Invalid(text), .. }) => {
            Some(text.diagnostic)
        }
        _ => None,
    });
    parsed
        .diagnostics
        .into_iter()
        .filter(|found| found.severity == Severity::Error)
        .chain(of_items)
        .collect()
}

#[track_caller]
fn items(text: &str) -> Vec<Item> {
    assert_eq!(errors(text), [], "in {text:.200}");
    parse(text).unit.items
}

/// The body of the last function.
#[track_caller]
fn statements(text: &str) -> Vec<Stmt> {
    match items(text).pop() {
        Some(Item::Function(FunctionDefinition { body: Body::Block(block), .. })) => {
            block.statements
        }
        other => panic!("not a function: {other:?}"),
    }
}

/// `expression` as read at the end of `file`.
#[track_caller]
fn expression_after(file: &str, expression: &str) -> Expr {
    assert_eq!(errors(file), []);
    parse_with_expressions(file, &[expression], Default::default()).1.remove(0).unwrap()
}

/// A tree without its spans, for comparing two spellings.
fn shape(tree: impl std::fmt::Debug) -> String {
    let text = format!("{tree:?}");
    let mut pieces = text.split("Span {");
    pieces.next().into_iter().chain(pieces.map(|piece| piece.split_once('}').unwrap().1)).collect()
}

#[track_caller]
fn assert_same_tree(text: &str, expected: &str) {
    assert_eq!(shape(items(text)), shape(items(expected)), "in {text}");
}

/// Checks the first error of a text in which `«` and `»` mark its span.
#[track_caller]
fn assert_error(marked: &str, message: &str) {
    let mut text = marked.replace(['«', '»'], "");
    let error = errors(&text).into_iter().next().unwrap_or_else(|| panic!("no error in {text}"));
    text.insert(error.span.end as usize, '»');
    text.insert(error.span.start as usize, '«');
    assert_eq!((text.as_str(), error.message.as_str()), (marked, message));
}

/// Preprocesses `expression` at the end of `file`, and returns its spelling.
fn stringify_after(file: &str, expression: &str) -> Result<String, Diagnostic> {
    let file =
        format!("{file}\n#define QUOTE(...) #__VA_ARGS__\n#define SHOW(...) QUOTE(__VA_ARGS__)");
    let (parsed, mut results) =
        parse_with_expressions(&file, &[&format!("SHOW({expression})")], Default::default());
    match results.pop().unwrap_or_else(|| panic!("{:?}", parsed.diagnostics))?.kind {
        ExprKind::String(bytes) => Ok(String::from_utf8(bytes).unwrap()),
        other => panic!("not a string: {other:?}"),
    }
}

fn slice(text: &str, span: Span) -> &str {
    &text[span.start as usize..span.end as usize]
}

fn texts(names: &[Name]) -> Vec<&str> {
    names.iter().map(|name| name.text.as_str()).collect()
}
