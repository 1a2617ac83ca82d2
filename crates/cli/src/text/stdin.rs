//! A witness's standard input and arguments, in forms that can be copied into a terminal.

use super::layout::{Cell, FAINT, Layout};

/// A longer input is only in the JSON report.
const MAX_BYTE_COUNT: usize = 4096;

/// `bytes` has one character for each byte.
pub(super) fn add_stdin(layout: &mut Layout, title: &str, bytes: &str) {
    let byte_count = bytes.chars().count();
    let command = format!("{} | ./program", format_printf(bytes));
    // Typed text ends with a line break, and selecting it tends to lose the spaces before one.
    let is_typeable = bytes.ends_with('\n')
        && !bytes.contains(" \n")
        && !bytes.trim().is_empty()
        && bytes.chars().all(|byte| matches!(byte, ' '..='~' | '\n'));
    let lines = match byte_count {
        0 => vec![Cell::styled(FAINT, "(empty: ./program < /dev/null)")],
        MAX_BYTE_COUNT.. => {
            vec![Cell::styled(FAINT, &format!("({byte_count} bytes: see --format json)"))]
        }
        _ if is_typeable => {
            let hint = Cell::styled(FAINT, &format!("(or: {command})"));
            bytes.lines().map(Cell::plain).chain([hint]).collect()
        }
        _ => vec![Cell::plain(&command)],
    };
    layout.verbatim(title, &lines);
}

/// `argv` as the words of a POSIX shell command.
pub(super) fn format_arguments(argv: &[String]) -> String {
    let format_word = |word: &String| {
        let is_plain = |byte: char| byte.is_ascii_alphanumeric() || "+-./_,:".contains(byte);
        if !word.is_empty() && word.chars().all(is_plain) {
            word.clone()
        } else if word.chars().all(|byte| matches!(byte, ' '..='~')) {
            format!("'{}'", word.replace('\'', r"'\''"))
        } else {
            format!("$'{}'", escape_bytes(word))
        }
    };
    argv.iter().map(format_word).collect::<Vec<_>>().join(" ")
}

/// A POSIX shell command that prints exactly `bytes`.
fn format_printf(bytes: &str) -> String {
    let separator = if bytes.starts_with('-') { "-- " } else { "" };
    format!("printf {separator}'{}'", escape_bytes(bytes).replace('%', "%%"))
}

fn escape_bytes(bytes: &str) -> String {
    let escape_byte = |byte: char| match byte {
        '\n' => r"\n".into(),
        '\t' => r"\t".into(),
        ' '..='~' if !r"\'".contains(byte) => byte.to_string(),
        _ => format!("\\{:03o}", u32::from(byte)),
    };
    bytes.chars().map(escape_byte).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn render_stdin(bytes: &str) -> String {
        let mut layout = Layout::default();
        add_stdin(&mut layout, "T", bytes);
        anstream::adapter::strip_str(&layout.into_text()).to_string()
    }

    #[test]
    fn text_is_shown_verbatim_only_if_typing_it_gives_the_same_bytes() {
        assert_eq!(render_stdin("2\n 7\n"), "T\n2\n 7\n(or: printf '2\\n 7\\n' | ./program)\n");
        assert_eq!(render_stdin("2"), "T\nprintf '2' | ./program\n");
        assert_eq!(render_stdin("\u{1b}\n"), "T\nprintf '\\033\\n' | ./program\n");
    }

    #[cfg(unix)]
    #[test]
    fn printf_command_reproduces_every_byte() {
        let bytes: Vec<u8> = b"-%d\\n\x001".iter().copied().chain(0..=255).collect();
        let command =
            format_printf(&bytes.iter().map(|&byte| char::from(byte)).collect::<String>());
        let output = std::process::Command::new("sh").args(["-c", &command]).output().unwrap();
        assert_eq!(output.stdout, bytes);
    }

    #[test]
    fn arguments_are_quoted_for_a_shell() {
        let argv = ["./a", "", "it's $x", "\u{e9}\n"].map(String::from);
        assert_eq!(format_arguments(&argv), r"./a '' 'it'\''s $x' $'\351\n'");
    }
}
