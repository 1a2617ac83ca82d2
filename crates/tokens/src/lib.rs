//! A lexical scan of C text that need not compile, such as the hunks of a diff.

/// The words, literals and punctuation characters of `text`, without its comments.
///
/// An unterminated literal ends with its line, and an unterminated comment with the text.
pub fn split_tokens(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        loop {
            rest = rest.trim_start();
            let terminator = match rest.get(..2) {
                Some("//") => "\n",
                Some("/*") => "*/",
                _ => break,
            };
            rest = rest[2..].split_once(terminator).map_or("", |(_, after)| after);
        }
        let is_word = |character: char| character.is_alphanumeric() || character == '_';
        let length = match rest.chars().next()? {
            quote @ ('"' | '\'') => measure_literal(rest, quote),
            first if is_word(first) => rest.find(|next| !is_word(next)).unwrap_or(rest.len()),
            first => first.len_utf8(),
        };
        let token;
        (token, rest) = rest.split_at(length);
        Some(token)
    })
}

/// The length in bytes of the literal that starts `text`.
fn measure_literal(text: &str, quote: char) -> usize {
    let mut characters = text.char_indices().skip(1);
    while let Some((offset, character)) = characters.next() {
        if character == quote || character == '\n' {
            return offset + 1;
        } else if character == '\\' {
            characters.next();
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn braces_in_comments_and_literals_are_not_tokens() {
        let tokens: Vec<_> = split_tokens("é1/*{*/('}', \"\\\"{\") // {\n} /* {").collect();
        assert_eq!(tokens, ["é1", "(", "'}'", ",", "\"\\\"{\"", ")", "}"]);
    }
}
