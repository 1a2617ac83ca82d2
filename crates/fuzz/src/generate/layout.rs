//! Puts each statement on a line of its own, so that a case can be read and has points.

/// The code must have no brace or semicolon inside a literal.
pub(super) fn lay_out(code: &str) -> String {
    let (mut text, mut line) = (String::new(), String::new());
    // Brackets that hold no statements: parentheses, initialisers and the members of a type.
    let (mut inline, mut blocks) = (0, 0);
    for character in code.chars() {
        let start = line.trim_start();
        let holds_no_statements = inline > 0
            || start.ends_with("= ")
            || start.ends_with("box)")
            || (start.starts_with("enum") || start.starts_with("struct")) && !start.contains('(');
        line.push(character);
        let indent = match character {
            '(' | '{' if character == '(' || holds_no_statements => {
                inline += 1;
                continue;
            }
            ')' | '}' if inline > 0 => {
                inline -= 1;
                continue;
            }
            '{' => {
                blocks += 1;
                blocks - 1
            }
            '}' => {
                blocks -= 1;
                blocks
            }
            ';' if inline == 0 => blocks,
            _ => continue,
        };
        text += &format!("{}{}\n", "  ".repeat(indent), std::mem::take(&mut line).trim());
    }
    text
}
