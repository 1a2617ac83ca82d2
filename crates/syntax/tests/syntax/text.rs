//! Encodings, line ends, odd spaces and positions.

use lockstep_syntax::{LineIndex, Position, decode, escape_raw_bytes};

use super::*;

#[test]
fn every_encoding_gives_the_same_text() {
    let text = "int a; // café “x”\r\n";
    let utf16 = |text: &str, bytes: fn(u16) -> [u8; 2]| {
        text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>()
    };
    let text_with_mark = format!("\u{feff}{text}");
    assert_eq!(decode(text.as_bytes()), text);
    assert_eq!(decode(text_with_mark.as_bytes()), text);
    assert_eq!(decode(&utf16(&text_with_mark, u16::to_le_bytes)), text);
    assert_eq!(decode(&utf16(&text_with_mark, u16::to_be_bytes)), text);
    assert_eq!(decode(b"int a; // caf\xe9 \x93x\x94\r\n"), text);
    assert_eq!(decode(b""), "");
}

#[test]
fn layout_changes_nothing() {
    let text =
        "#define A 1 \\\n + 2 // комментарий −\nint a = A; /* 注释 */\nin\\\nt b; // \\\nint c;";
    for line_end in ["\n", "\r\n", "\r"] {
        for space in [" ", "\t", "\u{a0}", "\u{3000}", " \u{200b}"] {
            let varied = format!("\u{feff}{}", text.replace('\n', line_end).replace(' ', space));
            assert_same_tree(&varied, "int a = 1 + 2; int b;");
        }
    }
    assert_same_tree("int größe<:2:> = <%1%>;", "int größe[2] = {1};");
}

#[test]
fn spans_count_the_bytes_as_given() {
    assert_error(
        "\u{feff}int a; // é\r\nint \\\r\n b = «0\\\n9»\\\n;",
        "`09` is not a valid number: a leading 0 makes it octal",
    );
}

#[test]
fn positions_count_lines_and_characters() {
    let text = "\u{feff}aé€b\r\nc\rd\n\ne";
    let lines = LineIndex::new(text);
    let at = |letter| lines.position(text.find(letter).unwrap() as u32);
    let expected =
        [(1, 1), (1, 4), (2, 1), (3, 1), (5, 1)].map(|(line, column)| Position { line, column });
    assert_eq!(['a', 'b', 'c', 'd', 'e'].map(at), expected);
    assert_eq!(lines.position(0), Position { line: 1, column: 1 });
    assert_eq!(lines.position(u32::MAX), Position { line: 5, column: 2 });
    assert_eq!(
        [0, 1, 2, 3, 4, 5, 6].map(|line| lines.line_text(line)),
        ["", "aé€b", "c", "d", "", "e", ""]
    );
}

#[test]
fn literals_retain_the_bytes_of_the_file() {
    for byte in 0x80..=0xff_u8 {
        let file = [
            b"int a = '",
            &[byte][..],
            b"'; /* ",
            &[byte],
            b" */ char *s = \"\\",
            &[byte],
            b"1\xc3\xa9",
            &[byte],
            b"\";",
        ]
        .concat();
        let expected = format!("int a = '\\{byte:o}'; char *s = \"\\{byte:o}1\u{e9}\\{byte:o}\";");
        assert_same_tree(&decode(&file), &expected);
        assert_same_tree(&escape_raw_bytes(&decode(&file)), &expected);
    }
    assert_same_tree("char *s = \"é\";", r#"char *s = "\303\251";"#);
}

#[test]
fn only_ascii_spaces_may_follow_a_splicing_backslash() {
    assert_same_tree("// \\ \t\x0c\nint a;\n// \\\u{a0}\nint b;", "int b;");
    assert_error(
        "#define A 1 «\\»\u{a0}\n + 2",
        "this `\\` does not continue the line, because a comment or a non-ASCII space follows it",
    );
}

#[test]
fn text_that_is_not_source_code_is_identified() {
    let binary = "this file has a NUL byte, so it is binary, or UTF-16 without a byte order mark";
    assert_error("\x7fELF\x02«\0»\0/*", binary);
    assert_error(
        "int f(void) {\n«<<<<<<<» HEAD\n return 1; }\n=======\n return 2; }\n>>>>>>> fix",
        "`<<<<<<<` is a merge conflict marker",
    );
    for (listing, number) in [
        ("«1» #include <stdio.h>\n2 int f(void) {\n3 return 0;\n4 }", "1"),
        ("int f(int x) {\n«12.» x++;\n13. return x;\n}", "12."),
        ("«08» int a;\n09 int b;", "08"),
    ] {
        assert_error(
            listing,
            &format!("`{number}` is a line number, which is not part of the code"),
        );
    }
    assert_error("int a[] = {\n1,\n2«»\n3,\n};", "expected `,` or `}` after `2`");
}
