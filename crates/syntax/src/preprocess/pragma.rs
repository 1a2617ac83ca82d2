//! `#pragma` and `_Pragma`. One that changes a program's meaning in gcc is modelled or rejected.

use std::rc::Rc;

use super::definition::{Macro, Origin};
use super::{Preprocessor, spelling};
use crate::lexer::{Kind, Token};
use crate::{Diagnostic, Span};

/// The arguments of `#pragma GCC optimize` that do not change what a defined program computes.
const SEMANTICS_PRESERVING_OPTIONS: [&str; 9] =
    ["O0", "O1", "O2", "O3", "Os", "Og", "unroll-loops", "inline", "no-stack-protector"];

#[derive(Default)]
pub(super) struct PragmaState<'a> {
    /// The limit that `#pragma pack` sets on the alignment of members, in bytes.
    pub(super) max_member_alignment: Option<u8>,
    /// The identifier and the saved limit of each `#pragma pack(push)`.
    pack_stack: Vec<(Option<&'a str>, Option<u8>)>,
    macro_stack: Vec<SavedMacro<'a>>,
}

/// The state of a name at `#pragma push_macro`.
struct SavedMacro<'a> {
    name: &'a str,
    definition: Option<Rc<Macro<'a>>>,
    is_defined: bool,
}

impl<'a> Preprocessor<'a> {
    pub(super) fn execute_pragma(
        &mut self,
        operands: &[Token<'a>],
        span: Span,
    ) -> Result<(), Diagnostic> {
        let words: Vec<&'a str> = operands.iter().map(|token| token.text).collect();
        let is_supported = match words[..] {
            ["once"] => {
                self.read_once();
                true
            }
            ["pack", "(", ref arguments @ .., ")"] => self.pragmas.set_packing(arguments).is_some(),
            ["push_macro", "(", name, ")"] => {
                self.push_macro(name.trim_matches('"'));
                true
            }
            ["pop_macro", "(", name, ")"] => {
                self.pop_macro(name.trim_matches('"'));
                true
            }
            ["GCC", "optimize", ref arguments @ ..] => {
                self.ambiguous.extend(["__OPTIMIZE__", "__OPTIMIZE_SIZE__", "__NO_INLINE__"]);
                let options = arguments.iter().flat_map(|text| text.split(['"', ',', '(', ')']));
                options.map(|option| option.trim().trim_start_matches('-')).all(|option| {
                    option.is_empty() || SEMANTICS_PRESERVING_OPTIONS.contains(&option)
                })
            }
            ["GCC", "error", ..] => {
                return Err(Diagnostic::error(span, format!("#pragma {}", spelling(operands))));
            }
            ["pack" | "push_macro" | "pop_macro" | "weak", ..]
            | ["redefine_extname" | "scalar_storage_order", ..]
            | ["GCC", "target" | "pch_preprocess", ..]
            | ["STDC", "FLOAT_CONST_DECIMAL64", "ON"] => false,
            // The rest only affect diagnostics, or gcc ignores them: `STDC FP_CONTRACT`, `omp`.
            _ => true,
        };
        if is_supported {
            return Ok(());
        }
        Err(Diagnostic::error(span, format!("`#pragma {}` is not supported", spelling(operands))))
    }

    pub(super) fn execute_pragma_operator(&mut self, keyword: Token<'a>) -> Result<(), Diagnostic> {
        match [self.next_expanded()?, self.next_expanded()?, self.next_expanded()?] {
            [
                Some(Token { text: "(", .. }),
                Some(Token { kind: Kind::String, text, .. }),
                Some(Token { text: ")", .. }),
            ] => {
                let quoted = text.trim_start_matches(['L', 'u', 'U', '8']);
                let text = quoted[1..quoted.len() - 1].replace("\\\"", "\"").replace("\\\\", "\\");
                let operands = self.tokenize(self.arena.alloc_str(&text), keyword.span)?;
                self.execute_pragma(&operands, keyword.span)
            }
            _ => Err(Diagnostic::error(
                keyword.span,
                "expected a string in parentheses after `_Pragma`",
            )),
        }
    }

    fn push_macro(&mut self, name: &'a str) {
        let definition =
            self.macros.get(name).filter(|found| found.origin == Origin::File).cloned();
        let saved = SavedMacro { name, definition, is_defined: self.is_defined(name) };
        self.pragmas.macro_stack.push(saved);
    }

    fn pop_macro(&mut self, name: &'a str) {
        let stack = &mut self.pragmas.macro_stack;
        let Some(index) = stack.iter().rposition(|saved| saved.name == name) else { return };
        let SavedMacro { definition, is_defined, .. } = stack.remove(index);
        self.macros.remove(name);
        self.macros.extend(definition.map(|definition| (name, definition)));
        if is_defined {
            self.undefined.remove(name);
        } else {
            self.undefined.insert(name);
        }
    }
}

impl<'a> PragmaState<'a> {
    /// Executes `#pragma pack(arguments)`. Returns `None` for a form that gcc warns about.
    fn set_packing(&mut self, arguments: &[&'a str]) -> Option<()> {
        let is_identifier = |text: &str| !text.starts_with(|first: char| first.is_ascii_digit());
        let (action, identifier, alignment) = match *arguments {
            [] => ("set", None, Some("0")),
            [action @ ("push" | "pop")] => (action, None, None),
            [alignment] => ("set", None, Some(alignment)),
            [action @ ("push" | "pop"), ",", name] if is_identifier(name) => {
                (action, Some(name), None)
            }
            ["push", ",", alignment] => ("push", None, Some(alignment)),
            ["push", ",", name, ",", alignment] => ("push", Some(name), Some(alignment)),
            _ => return None,
        };
        match action {
            "push" => self.pack_stack.push((identifier, self.max_member_alignment)),
            "pop" => {
                let is_match = |(name, _): &(_, _)| identifier.is_none() || *name == identifier;
                let index = self.pack_stack.iter().rposition(is_match)?;
                self.max_member_alignment = self.pack_stack[index].1;
                self.pack_stack.truncate(index);
            }
            _ => {}
        }
        if let Some(text) = alignment {
            let bytes = text.parse().ok().filter(|bytes| [0, 1, 2, 4, 8, 16].contains(bytes))?;
            self.max_member_alignment = (bytes > 0).then_some(bytes);
        }
        Some(())
    }
}
