//! The values of constants and strings.

use super::*;

#[track_caller]
fn value(text: &str) -> ExprKind {
    expression_after("", text).kind
}

#[track_caller]
fn float(text: &str) -> f64 {
    let ExprKind::Float(literal) = value(text) else { panic!("{text} is not a float") };
    literal.value
}

#[test]
fn integers_keep_what_decides_their_type() {
    let integer = |value, radix, is_unsigned, longs| {
        ExprKind::Integer(IntegerLiteral { value, radix, is_unsigned, longs })
    };
    assert_eq!(value("0"), integer(0, 10, false, 0));
    assert_eq!(value("017u"), integer(15, 8, true, 0));
    assert_eq!(value("0XEl"), integer(14, 16, false, 1));
    assert_eq!(value("0b101"), integer(5, 2, false, 0));
    assert_eq!(value("18446744073709551615LLU"), integer(u64::MAX, 10, true, 2));
}

#[test]
fn floats_are_rounded_once() {
    assert_eq!(
        [float("1."), float(".5e1"), float("09.5"), float("1e999")],
        [1.0, 5.0, 9.5, f64::INFINITY]
    );
    // Just above a tie between two floats, by less than a double can hold.
    let above_one = f64::from(1.0 + f32::EPSILON);
    assert_eq!(float("1.00000005960464477539062500001f"), above_one);
    assert_eq!(float("0x1.000001000000000000000000001p0f"), above_one);
    assert_eq!(
        [float("0x1.000001p0f"), float("0x1.000003p0f")],
        [1.0, f64::from(1.0 + 2.0 * f32::EPSILON)]
    );
    assert_eq!([float("0x1p-1075"), float("0x1.1p-1075")], [0.0, f64::from_bits(1)]);
    assert_eq!(
        [float("0x1.ffffffp127f"), float("0x1p99999"), float("0x0p99999")],
        [f64::INFINITY, f64::INFINITY, 0.0]
    );
    assert_eq!(
        value("1.5L"),
        ExprKind::Float(FloatLiteral { value: 1.5, ty: FloatType::LongDouble, is_exact: true })
    );
}

#[test]
fn hexadecimal_floats_round_as_the_hardware_does() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let (exponent, fraction) =
            (random.i64(-160..135), random.u64(..1 << 52) & u64::MAX << random.u32(..52));
        let exact = f64::from_bits(((exponent + 1023) as u64) << 52 | fraction);
        let text = format!("0x1.{fraction:013x}p{exponent}");
        assert_eq!(
            [float(&text), float(&format!("{text}f"))],
            [exact, f64::from(exact as f32)],
            "{text}"
        );
    }
}

#[test]
fn characters_are_signed() {
    for (text, code) in [
        ("'a'", 97),
        (r"'\0'", 0),
        (r"'\''", 39),
        (r"'\xff'", -1),
        (r"'\200'", -128),
        ("'ab'", 0x6162),
    ] {
        assert_eq!(value(text), ExprKind::Character(code), "{text}");
    }
}

#[test]
fn strings_are_unescaped_before_they_are_joined() {
    assert_eq!(
        value(r#""\x4" "1\1012\n\\" u8"é\u00e9""#),
        ExprKind::String("\x041A2\n\\éé".into())
    );
    assert_eq!(value(r#""// /* \"""#), ExprKind::String("// /* \"".into()));
    assert_eq!(
        [value(r#""a" L"b""#), value("U'a'")],
        [
            ExprKind::WideString(IntegerType::Int, vec![97, 98]),
            ExprKind::WideCharacter(IntegerType::UnsignedInt, 97)
        ]
    );
}

#[test]
fn bad_literals_are_errors() {
    assert_error("int a = «08»;", "`08` is not a valid number: a leading 0 makes it octal");
    assert_error(
        "int a = «18446744073709551616»;",
        "`18446744073709551616` is too large for any integer type",
    );
    for number in ["2x", "0x", "1f", "1.2.3", "1e", "0x1.8", "1uu", "0b2"] {
        assert_error(&format!("int a = «{number}»;"), &format!("`{number}` is not a valid number"));
    }
    assert_error("int a = «''»;", "this character constant is empty");
    assert_error("int a = «'hello'»;", "this character constant is too long");
    assert_error(r"int a = «'\400'»;", "an escape here is too large for a `char`");
}

#[test]
fn int128_literal_is_unsigned_in_a_condition() {
    assert_same_tree("#if 18446744073709551615 == -1\nint a;\n#endif", "int a;");
}
