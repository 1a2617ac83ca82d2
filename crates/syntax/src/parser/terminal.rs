//! The grammar's terminals, and the lexer that LALRPOP draws them from.

use super::Scopes;
use crate::lexer::{Kind, Token, group_length};

/// A class of tokens that parse alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Terminal {
    Goal(Goal),
    Name,
    /// This or [`Terminal::IsNotType`] follows every name, at the same location.
    IsType,
    IsNotType,
    /// A constant, or a run of string literals.
    Literal,
    /// A storage class, qualifier or function specifier.
    Modifier,
    TypeKeyword,
    StructOrUnion,
    Enum,
    /// `typeof`, or `_Atomic` before `(`.
    TypeOf,
    SizeOf,
    AlignOf,
    OffsetOf,
    VaArg,
    Generic,
    StaticAssert,
    /// From `asm` to its closing parenthesis.
    Asm,
    If,
    Else,
    Switch,
    Case,
    Default,
    While,
    Do,
    For,
    Goto,
    Continue,
    Break,
    Return,
    OpenParenthesis,
    CloseParenthesis,
    OpenBracket,
    CloseBracket,
    OpenBrace,
    CloseBrace,
    Dot,
    Arrow,
    Ellipsis,
    Comma,
    Semicolon,
    Colon,
    Question,
    Step,
    Complement,
    Star,
    Division,
    Sign,
    Shift,
    Relation,
    Equality,
    Ampersand,
    Caret,
    Bar,
    And,
    Or,
    Assign,
    CompoundAssign,
    /// It has no place in the grammar.
    Invalid,
}

/// What a run of the parser is to read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Goal {
    /// A declaration or static assertion.
    Item,
    /// A function definition up to its body.
    Head,
    HeadWithoutType,
    Body,
    Expression,
}

impl Terminal {
    /// The terminal that starts with `token`.
    pub(super) fn of(token: &Token) -> Terminal {
        match token.kind {
            Kind::Word => Terminal::of_word(token.text),
            Kind::Number | Kind::Character | Kind::String => Terminal::Literal,
            Kind::Punctuator => Terminal::of_punctuator(token.text),
            Kind::Stray | Kind::Unsupported => Terminal::Invalid,
        }
    }

    pub(super) fn starts_specifiers(self) -> bool {
        use Terminal::*;
        matches!(self, Modifier | TypeKeyword | StructOrUnion | Enum | TypeOf)
    }

    pub(super) fn takes_tag(self) -> bool {
        matches!(self, Terminal::StructOrUnion | Terminal::Enum)
    }

    fn of_word(word: &str) -> Terminal {
        use Terminal::*;
        match standard_spelling(word) {
            "typedef" | "extern" | "static" | "auto" | "register" | "_Thread_local" | "inline"
            | "_Noreturn" => Modifier,
            "const" | "volatile" | "restrict" | "_Atomic" => Modifier,
            "void" | "_Bool" | "char" | "short" | "int" | "long" | "__int128" | "signed"
            | "unsigned" => TypeKeyword,
            "float" | "double" | "_Complex" => TypeKeyword,
            "struct" | "union" => StructOrUnion,
            "enum" => Enum,
            "typeof" => TypeOf,
            "sizeof" => SizeOf,
            "_Alignof" => AlignOf,
            "__builtin_offsetof" => OffsetOf,
            "__builtin_va_arg" => VaArg,
            "_Generic" => Generic,
            "_Static_assert" => StaticAssert,
            "asm" => Asm,
            "if" => If,
            "else" => Else,
            "switch" => Switch,
            "case" => Case,
            "default" => Default,
            "while" => While,
            "do" => Do,
            "for" => For,
            "goto" => Goto,
            "continue" => Continue,
            "break" => Break,
            "return" => Return,
            _ => Name,
        }
    }

    fn of_punctuator(text: &str) -> Terminal {
        use Terminal::*;
        match text {
            "(" => OpenParenthesis,
            ")" => CloseParenthesis,
            "[" => OpenBracket,
            "]" => CloseBracket,
            "{" => OpenBrace,
            "}" => CloseBrace,
            "." => Dot,
            "->" => Arrow,
            "..." => Ellipsis,
            "," => Comma,
            ";" => Semicolon,
            ":" => Colon,
            "?" => Question,
            "++" | "--" => Step,
            "!" | "~" => Complement,
            "*" => Star,
            "/" | "%" => Division,
            "+" | "-" => Sign,
            "<<" | ">>" => Shift,
            "<" | ">" | "<=" | ">=" => Relation,
            "==" | "!=" => Equality,
            "&" => Ampersand,
            "^" => Caret,
            "|" => Bar,
            "&&" => And,
            "||" => Or,
            "=" => Assign,
            "*=" | "/=" | "%=" | "+=" | "-=" | "<<=" | ">>=" | "&=" | "^=" | "|=" => CompoundAssign,
            _ => Invalid,
        }
    }
}

/// The plain keyword for one of gcc's alternative spellings, and any other word as it is.
pub(super) fn standard_spelling(word: &str) -> &str {
    match word {
        "__const" | "__const__" => "const",
        "__volatile" | "__volatile__" => "volatile",
        "__restrict" | "__restrict__" => "restrict",
        "__inline" | "__inline__" => "inline",
        "__signed" | "__signed__" => "signed",
        "__typeof" | "__typeof__" => "typeof",
        "__alignof" | "__alignof__" => "_Alignof",
        "__asm" | "__asm__" => "asm",
        "__complex__" => "_Complex",
        "__thread" => "_Thread_local",
        _ => word,
    }
}

/// The terminals of one run, each with the range of tokens that it covers.
pub(super) struct Terminals<'t, 'a> {
    /// Ends where the run ends.
    tokens: &'t [Token<'a>],
    next: usize,
    goal: Option<Goal>,
    is_after_name: bool,
    scopes: &'t Scopes,
}

impl<'t, 'a> Terminals<'t, 'a> {
    pub(super) fn new(
        tokens: &'t [Token<'a>],
        start: usize,
        goal: Goal,
        scopes: &'t Scopes,
    ) -> Terminals<'t, 'a> {
        Terminals { tokens, next: start, goal: Some(goal), is_after_name: false, scopes }
    }
}

impl Iterator for Terminals<'_, '_> {
    type Item = (usize, Terminal, usize);

    fn next(&mut self) -> Option<Self::Item> {
        let start = self.next;
        if let Some(goal) = self.goal.take() {
            return Some((start, Terminal::Goal(goal), start));
        }
        if std::mem::take(&mut self.is_after_name) {
            let is_type = self.scopes.is_type(self.tokens[start - 1].text);
            return Some((
                start - 1,
                if is_type { Terminal::IsType } else { Terminal::IsNotType },
                start,
            ));
        }
        let (token, rest) = self.tokens[start..].split_first()?;
        let (terminal, more) = match Terminal::of(token) {
            _ if token.kind == Kind::String => (
                Terminal::Literal,
                rest.iter().take_while(|next| next.kind == Kind::String).count(),
            ),
            _ if token.text == "_Atomic" && rest.first().is_some_and(|next| next.text == "(") => {
                (Terminal::TypeOf, 0)
            }
            Terminal::Asm => {
                let is_qualifier = |word: &&Token| {
                    matches!(Terminal::of(word), Terminal::Modifier | Terminal::Goto)
                };
                let qualifiers = rest.iter().take_while(is_qualifier).count();
                group_length(&rest[qualifiers..], "(", ")")
                    .map_or((Terminal::Invalid, 0), |operands| {
                        (Terminal::Asm, qualifiers + operands)
                    })
            }
            terminal => (terminal, 0),
        };
        if terminal.takes_tag()
            && let Some(tag) = rest.first()
        {
            self.scopes.record_tag(token.text, tag.text);
        }
        self.is_after_name = terminal == Terminal::Name;
        self.next += 1 + more;
        Some((start, terminal, self.next))
    }
}
