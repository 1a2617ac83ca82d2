//! Preprocessed tokens to a syntax tree.
//!
//! The file is cut into top-level items by its braces and semicolons, and each item, head and body
//! is a run of the LR(1) parser of its own. An error therefore ends one run, and needs no recovery.

mod attributes;
mod build;
mod diagnose;
mod items;
mod line_numbers;
mod old_style;
mod scopes;
mod terminal;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, unreachable_pub)]
    grammar,
    "/parser/grammar.rs"
);

use std::ops::Range;

use lockstep_budget::Budget;

use crate::Diagnostic;
use crate::ast::*;
use crate::lexer::Token;
use build::Builder;
pub(crate) use diagnose::diagnose_stray_token;
use items::Extent;
pub(crate) use items::outline_items;
pub(crate) use scopes::Scopes;
use scopes::{Meaning, Namespace};
use terminal::{Goal, Terminal, Terminals};

/// Text with more unreadable items than this is not C, and explaining each would take seconds.
const MAX_INVALID_ITEMS: usize = 20_000;

/// What one run of the parser gives. Its [`Goal`] decides which.
enum Fragment {
    Item(Item),
    Head(Specifiers, Declarator),
    Body(Block),
    Expression(Expr),
}

/// Parses the tokens of `text`, and leaves its file scope in `scopes`.
pub(crate) fn parse_file(
    text: &str,
    mut tokens: Vec<Token>,
    scopes: &Scopes,
    budget: &Budget,
    warnings: &mut Vec<Diagnostic>,
) -> Result<TranslationUnit, Diagnostic> {
    old_style::rewrite_heads(&mut tokens);
    let attributes = attributes::extract_attributes(&mut tokens)?;
    items::check_braces(text, &tokens)?;
    let builder = Builder::new(&tokens, attributes, scopes, budget);
    let mut unit = TranslationUnit::default();
    let mut invalid_items = 0;
    for extent in items::split(&tokens) {
        let parsed = item(&builder, &extent, warnings);
        budget.check()?;
        unit.items.push(match parsed {
            Ok(item) => item,
            Err(error) if invalid_items == MAX_INVALID_ITEMS => {
                let message = format!("more than {MAX_INVALID_ITEMS} declarations cannot be read");
                return Err(Diagnostic::error(error.span, message)
                    .with_help(format!("here: {}", error.message)));
            }
            Err(error) => {
                invalid_items += 1;
                invalid_item(&builder, &extent, error)
            }
        });
        scopes.commit();
    }
    Ok(unit)
}

pub(crate) fn parse_expression(
    mut tokens: Vec<Token>,
    scopes: &Scopes,
    budget: &Budget,
) -> Result<Expr, Diagnostic> {
    let attributes = attributes::extract_attributes(&mut tokens)?;
    let fragment =
        run(&Builder::new(&tokens, attributes, scopes, budget), Goal::Expression, 0..tokens.len());
    scopes.close(0);
    let Fragment::Expression(expr) = fragment? else {
        unreachable!("the goal decides the fragment")
    };
    Ok(expr)
}

fn item(
    builder: &Builder,
    extent: &Extent,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Item, Diagnostic> {
    let Range { start, end } = extent.tokens;
    let Some(brace) = extent.body else {
        let Fragment::Item(item) = run(builder, Goal::Item, start..end)? else {
            unreachable!("the goal decides the fragment")
        };
        return Ok(item);
    };

    if extent.has_initializer {
        // A declaration has run into the function after it. Read as one, it lacks its `;`.
        run(builder, Goal::Item, start..brace)?;
    }
    let (specifiers, declarator) = function_head(builder, start..brace, warnings)?;
    let Some(Derived::Function(parameters)) = declarator.derived.last() else {
        return Err(Diagnostic::error(
            builder.span(brace, brace),
            "expected `=` or a parameter list before `{`",
        ));
    };
    let parameter_names =
        parameters.list.iter().map(|parameter| (&parameter.declarator.name, brace));
    for (name, location) in std::iter::once((&declarator.name, start)).chain(parameter_names) {
        if let Some(name) = name {
            builder.scopes.declare(&name.text, Meaning::Value, location);
        }
    }
    let body = match run(builder, Goal::Body, brace..end) {
        Ok(Fragment::Body(block)) => Body::Block(block),
        Ok(_) => unreachable!("the goal decides the fragment"),
        Err(error) => Body::Invalid(unreadable(builder, brace..end, error)),
    };
    Ok(Item::Function(FunctionDefinition {
        specifiers,
        declarator,
        is_old_style: builder.tokens[start..brace].iter().any(|token| token.closes_old_style_list),
        body,
        span: builder.span(start, end),
    }))
}

fn function_head(
    builder: &Builder,
    head: Range<usize>,
    warnings: &mut Vec<Diagnostic>,
) -> Result<(Specifiers, Declarator), Diagnostic> {
    let mut words = builder.tokens[head.clone()]
        .iter()
        .skip_while(|&word| Terminal::of(word) == Terminal::Modifier);
    let untyped_name = words.next().filter(|&name| {
        Terminal::of(name) == Terminal::Name
            && !builder.scopes.is_type(name.text)
            && words.next().is_some_and(|next| next.text == "(")
    });
    let goal = if untyped_name.is_some() { Goal::HeadWithoutType } else { Goal::Head };
    let Fragment::Head(specifiers, declarator) = run(builder, goal, head)? else {
        unreachable!("the goal decides the fragment")
    };
    warnings.extend(untyped_name.map(|name| {
        Diagnostic::warning(
            name.span,
            format!("`{}` has no return type, so it returns `int`", name.text),
        )
    }));
    Ok((specifiers, declarator))
}

/// Declares what the item appears to, so that later items which use its names can still be parsed.
fn invalid_item(builder: &Builder, extent: &Extent, error: Diagnostic) -> Item {
    let text = unreadable(builder, extent.tokens.clone(), error);
    let tokens = &builder.tokens[extent.tokens.start..extent.body.unwrap_or(extent.tokens.end)];
    let (mut declares, mut tags) = (Vec::new(), Vec::new());
    for (index, namespace) in items::apparent_names(tokens) {
        let location = extent.tokens.start + index;
        let name = builder.name(location);
        match namespace {
            Namespace::Tags => tags.push(name),
            Namespace::Ordinary(meaning) => {
                builder.scopes.declare(&name.text, meaning, location);
                declares.push(name);
            }
        }
    }
    Item::Invalid(InvalidItem { text, declares, tags, is_function: extent.body.is_some() })
}

/// Takes back what a failed run declared, and keeps what can be known of its tokens.
fn unreadable(
    builder: &Builder,
    Range { start, end }: Range<usize>,
    diagnostic: Diagnostic,
) -> Unreadable {
    builder.scopes.close(start);
    Unreadable {
        diagnostic,
        mentions: builder.mentions(start, end),
        span: builder.span(start, end),
    }
}

fn run(builder: &Builder, goal: Goal, range: Range<usize>) -> Result<Fragment, Diagnostic> {
    let terminals = Terminals::new(&builder.tokens[..range.end], range.start, goal, builder.scopes);
    let terminals = terminals.take_while(|_| builder.budget.consume_steps(1).is_ok());
    let fragment = grammar::FragmentParser::new().parse(builder, terminals);
    builder.budget.check()?;
    fragment
        .map(|fragment| *fragment)
        .map_err(|error| diagnose::diagnose(builder, goal, range, error))
}

fn unboxed<T>(boxes: impl IntoIterator<Item = Box<T>>) -> Vec<T> {
    boxes.into_iter().map(|boxed| *boxed).collect()
}

fn pushed<T>(mut list: Vec<T>, last: T) -> Vec<T> {
    list.push(last);
    list
}
