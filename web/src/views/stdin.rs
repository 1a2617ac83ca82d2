//! Standard input in its three forms: bytes in a report, plain text in a field, and the assignment
//! `stdin = "…"` in a typed input.

use lockstep_tokens::split_tokens;

/// The characters that have a one-letter escape, each with its letter.
const ESCAPES: [(char, char); 4] = [('\n', 'n'), ('\t', 't'), ('"', '"'), ('\\', '\\')];

/// Whether `code` names standard input, or a function that reads it implicitly.
pub fn mentions_stdin(code: &str) -> bool {
    split_tokens(code).any(|token| ["scanf", "getchar", "gets", "stdin"].contains(&token))
}

/// The text of `bytes`, which has a character for each byte, if pasting it gives the same bytes.
pub fn decode_text(bytes: &str) -> Option<String> {
    let bytes = bytes.chars().map(|byte| u8::try_from(byte).ok()).collect::<Option<Vec<_>>>()?;
    let is_typable = |character: char| !character.is_control() || "\n\t".contains(character);
    String::from_utf8(bytes).ok().filter(|text| text.chars().all(is_typable))
}

/// A shell command that writes `bytes`, which has a character for each byte.
pub fn format_printf_command(bytes: &str) -> String {
    let escape = |byte: char| match byte {
        '\n' => "\\n".into(),
        ' '..='~' if !"'\\%-".contains(byte) => byte.to_string(),
        _ => format!("\\{:03o}", u32::from(byte)),
    };
    format!("printf '{}'", bytes.chars().map(escape).collect::<String>())
}

/// Splits a typed input into its other assignments, and the string literal assigned to `stdin`.
pub fn split_literal(typed: &str) -> Option<(String, &str)> {
    let tokens: Vec<_> = split_tokens(typed).collect();
    let is_assignment = |&index: &usize| {
        let is_member = index > 0 && [".", ">"].contains(&tokens[index - 1]);
        matches!(tokens[index..], ["stdin", "=", literal, ..] if literal.starts_with('"') && !is_member)
    };
    let index = (0..tokens.len()).find(is_assignment)?;
    let get_offset = |token: &str| token.as_ptr() as usize - typed.as_ptr() as usize;
    let literal = tokens[index + 2];
    let parts =
        [&typed[..get_offset(tokens[index])], &typed[get_offset(literal) + literal.len()..]];
    Some((join_assignments(parts.map(|part| part.trim_matches([',', ' ', '\n']))), literal))
}

/// Splits a typed input into its other assignments, and its standard input as plain text. An
/// assignment that a text field cannot hold stays among the others.
pub fn split_text(typed: &str) -> (String, Option<String>) {
    let split =
        split_literal(typed).and_then(|(others, literal)| Some((others, Some(unescape(literal)?))));
    split.unwrap_or_else(|| (typed.into(), None))
}

/// The inverse of [`split_text`]. An assignment to `stdin` in `others` takes precedence over `text`.
pub fn join_text(others: &str, text: &str) -> String {
    if split_literal(others).is_some() {
        return others.into();
    }
    let escape = |character| match ESCAPES.iter().find(|escape| escape.0 == character) {
        Some((_, letter)) => format!("\\{letter}"),
        None => character.to_string(),
    };
    join_assignments([
        others.trim(),
        &format!("stdin = \"{}\"", text.chars().map(escape).collect::<String>()),
    ])
}

fn join_assignments(parts: [&str; 2]) -> String {
    parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(", ")
}

fn unescape(literal: &str) -> Option<String> {
    let mut characters = literal.strip_prefix('"')?.strip_suffix('"')?.chars();
    let mut text = String::new();
    while let Some(mut character) = characters.next() {
        if character == '\\' {
            let letter = characters.next()?;
            character = ESCAPES.iter().find(|escape| escape.1 == letter)?.0;
        }
        text.push(character);
    }
    Some(text)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_survives_a_typed_input() {
        for (others, text) in
            [("", ""), ("n = 1", "3\n1, 2\n"), ("s = \"stdin = \"", "\\n \"é\" /* \t")]
        {
            assert_eq!(split_text(&join_text(others, text)), (others.into(), Some(text.into())));
        }
        assert_eq!(
            split_text("a = 1, stdin = \"x\", b = 2"),
            ("a = 1, b = 2".into(), Some("x".into()))
        );
    }

    #[test]
    fn literal_with_a_numeric_escape_stays_in_the_typed_input() {
        let typed = r#"n = 1, stdin = "\377""#;
        assert_eq!(
            (split_text(typed), join_text(typed, "x")),
            ((typed.into(), None), typed.into())
        );
    }

    #[test]
    fn bytes_that_cannot_be_pasted_become_a_command() {
        assert_eq!(decode_text("\u{c3}\u{a9}\n").as_deref(), Some("é\n"));
        assert_eq!(
            [decode_text("\u{ff}"), decode_text("\0"), decode_text("\r")],
            [None, None, None]
        );
        assert_eq!(format_printf_command("-'%\u{ff}1\n"), r"printf '\055\047\045\3771\n'");
    }
}
