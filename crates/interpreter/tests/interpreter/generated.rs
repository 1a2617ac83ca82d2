//! Seeded random expressions and formats, many to a program, checked against gcc.

use std::fmt::Write;

use fastrand::Rng;

use crate::gcc::check;

const TYPES: [&str; 12] = [
    "_Bool",
    "char",
    "signed char",
    "unsigned char",
    "short",
    "unsigned short",
    "int",
    "unsigned",
    "long",
    "unsigned long",
    "long long",
    "unsigned long long",
];

fn among<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.u32(..items.len() as u32) as usize]
}

fn bits(rng: &mut Rng) -> u64 {
    let near = [0, 1 << 7, 1 << 8, 1 << 15, 1 << 16, 1 << 31, 1 << 32, 1 << 63, rng.u64(..)];
    among(rng, &near).wrapping_add_signed(rng.i64(-2..=2))
}

fn variable(rng: &mut Rng) -> String {
    let index = rng.u32(..TYPES.len() as u32);
    format!("{}{index}", among(rng, &["local", "global"]))
}

/// An expression with no side effect that cannot fault.
fn expression(rng: &mut Rng, depth: u32) -> String {
    if depth == 0 {
        let suffix = among(rng, &["", "u", "l", "ul"]);
        return if rng.u8(..4) == 0 { format!("{:#x}{suffix}", bits(rng)) } else { variable(rng) };
    }
    let [a, b] = [(); 2].map(|()| {
        let depth = rng.u32(..depth);
        expression(rng, depth)
    });
    let operators = ["+", "-", "*", "&", "|", "^", "<", "<=", ">", ">=", "==", "!=", "&&", "||"];
    match rng.u8(..10) {
        0 => format!("({} {a})", among(rng, &["-", "~", "!", "+"])),
        1 => format!("(({}) {a})", among(rng, &TYPES)),
        2 => format!("({} ? {a} : {b})", expression(rng, depth - 1)),
        3 => format!("({a} {} ({b} & 31))", among(rng, &["<<", ">>"])),
        // Neither 0 nor -1 has this pattern of low bits.
        4 => format!("({a} {} ({b} & ~1 | 2))", among(rng, &["/", "%"])),
        _ => format!("({a} {} {b})", among(rng, &operators)),
    }
}

#[test]
fn integer_expressions_of_every_type() {
    let rng = &mut Rng::with_seed(1);
    let (mut source, mut calls) = ("#include <stdio.h>\n".to_owned(), String::new());
    for (index, ty) in TYPES.iter().enumerate() {
        writeln!(source, "{ty} global{index} = {:#x};", bits(rng)).unwrap();
    }
    for function in 0..40 {
        writeln!(source, "void part{function}(void) {{").unwrap();
        writeln!(calls, "part{function}();").unwrap();
        for (index, ty) in TYPES.iter().enumerate() {
            writeln!(source, "{ty} local{index} = {:#x};", bits(rng)).unwrap();
        }
        for line in 0..30 {
            let (target, value) = (variable(rng), expression(rng, 4));
            let operator = among(rng, &["=", "=", "+=", "-=", "*=", "^=", "|="]);
            let arguments = format!("(long long) {value}, (int) sizeof {value}");
            writeln!(source, "printf(\"{function}.{line} %lld %d\\n\", {arguments});").unwrap();
            writeln!(source, "{target} {operator} {value};").unwrap();
        }
        source += "}\n";
    }
    check("expressions", &format!("{source}int main(void) {{\n{calls}}}\n"));
}

#[test]
fn formats_with_every_flag() {
    let rng = &mut Rng::with_seed(2);
    let mut source = "#include <stdio.h>\nint main(void) {\n".to_owned();
    for _ in 0..2000 {
        let mut arguments = String::new();
        let mut format: String = "-+ #0".chars().filter(|_| rng.u8(..4) == 0).collect();
        for prefix in ["", "."] {
            match rng.u8(..4) {
                0 => {
                    write!(format, "{prefix}*").unwrap();
                    write!(arguments, "{}, ", rng.i32(-12..20)).unwrap();
                }
                1 => write!(format, "{prefix}{}", rng.u32(0..20)).unwrap(),
                _ => {}
            }
        }
        let letter =
            among(rng, &["d", "i", "u", "o", "x", "X", "c", "s", "f", "F", "e", "E", "g", "G"]);
        let (length, argument) = format_argument(rng, letter);
        let format = format!("{format}{length}{letter}");
        writeln!(source, "printf(\"{format}: [%{format}]%%\\n\", {arguments}{argument});").unwrap();
    }
    check("formats", &(source + "}\n"));
}

/// A length modifier for a conversion, and an argument to match.
fn format_argument(rng: &mut Rng, letter: &str) -> (&'static str, String) {
    match letter {
        "c" => ("", rng.u8(32..127).to_string()),
        "s" => ("", format!("{:?}", among(rng, &["", "a", "lockstep"]))),
        "f" | "F" | "e" | "E" | "g" | "G" => {
            let any = (rng.f64() - 0.5) * 10f64.powi(rng.i32(-9..22));
            let floats = [0.0, -0.0, 0.5, 2.5, 0.125, 9.9999999, 1e-4, 1e5, 1e6, 1e300, 5e-324];
            let float = if rng.bool() { any } else { among(rng, &floats) };
            ("", if rng.u8(..16) == 0 { "-1e308 * 10".to_owned() } else { format!("{float:e}") })
        }
        _ => {
            let lengths = [("hh", "int"), ("h", "int"), ("", "int"), ("l", "long"), ("z", "long")];
            let (length, ty) = among(rng, &lengths);
            (length, format!("({ty}) {:#x}", bits(rng)))
        }
    }
}
