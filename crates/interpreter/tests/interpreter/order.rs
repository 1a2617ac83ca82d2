//! Seeded random expressions with side effects must be evaluated in gcc's order, unless the lowering
//! has guarded them as uncertain.

use std::fmt::Write;

use fastrand::Rng;
use lockstep_budget::Budget;
use lockstep_interpreter::Runner;
use lockstep_ir::{Builtin, Callee, Op, Side, Unspecified};
use lockstep_report::IntegerModel;

use crate::gcc::{collect_stdout, run_natively};
use crate::{inputs, pair_under};

const CASE_COUNT: usize = 600;

/// Each call prints its argument, and changes every variable that an expression can read.
const PRELUDE: &str = r#"
#include <stdio.h>
int count, cells[4], *cursor;
unsigned flags;
long total;
char level;
double scale;
int step(int id) {
    printf("%d ", id);
    scale += 0.5, count += 1, flags += 2, total += 3, level += 1, cells[count & 3] += id, cursor = cells + (count & 1);
    return (id + count) & 3;
}
unsigned step_unsigned(int id) { return step(id); }
long step_long(int id) { return step(id); }
double step_double(int id) { return step(id); }
int *step_pointer(int id) { return cells + (step(id) & 1); }
int combine(int a, long b) { return step(0) + (a & 7) * 8 + (b & 7); }
void reset(void) {
    scale = 1.5, count = 1, flags = 2, total = 3, level = 4, cursor = cells;
    for (int i = 0; i < 4; i++) cells[i] = i + 5;
}
"#;

fn generate_expression(rng: &mut Rng, depth: u32) -> String {
    let id = rng.u32(1..100);
    if depth == 0 || rng.u32(..5) == 0 {
        return match rng.u32(..16) {
            0..5 => format!("step({id})"),
            5 => format!("step_unsigned({id})"),
            6 => format!("step_long({id})"),
            7 => format!("*step_pointer({id})"),
            8..10 => rng.choice(["0", "1", "2", "4", "3u"]).unwrap().to_owned(),
            _ => rng
                .choice([
                    "count", "count", "flags", "total", "level", "cells[1]", "*cursor", "local",
                ])
                .unwrap()
                .to_owned(),
        };
    }
    let [a, b, c] = [(); 3].map(|()| generate_expression(rng, depth - 1));
    let [op, other] = [(); 2].map(|()| {
        rng.choice(["+", "+", "+", "-", "-", "*", "&", "|", "^", "<", "==", ">="]).unwrap()
    });
    match rng.u32(..20) {
        0 => format!(
            "{}({a})",
            rng.choice(["-", "~", "!", "(long)", "(unsigned)", "(char)"]).unwrap()
        ),
        1..3 => format!("combine({a}, {b})"),
        3 => format!("cells[({a}) & 3]"),
        4 => format!("(({a}) ? ({b}) : ({c}))"),
        5 => format!("(({a}) {})", rng.choice(["/ 2", "% 3", ">> 1", "<< 2", "* 10"]).unwrap()),
        6..9 => format!("({a} {op} {b} {other} {c})"),
        _ => format!("({a} {op} {b})"),
    }
}

fn generate_float_expression(rng: &mut Rng, depth: u32) -> String {
    if depth == 0 || rng.u32(..5) == 0 {
        return match rng.u32(..8) {
            0..4 => format!("step_double({})", rng.u32(1..100)),
            4 => generate_expression(rng, 0),
            _ => rng.choice(["scale", "1.0", "2.0", "3.0"]).unwrap().to_owned(),
        };
    }
    let [a, b] = [(); 2].map(|()| generate_float_expression(rng, depth - 1));
    let op = rng.choice(["+", "-", "*"]).unwrap();
    match rng.u32(..12) {
        0 => format!("(-{a})"),
        1..4 => format!("({a} {op} {b} / 2.0)"),
        _ => format!("({a} {op} {b})"),
    }
}

fn generate_statement(rng: &mut Rng) -> String {
    let depth = rng.u32(..=2);
    let [a, b] = [depth, 1].map(|depth| generate_expression(rng, depth));
    let op = rng.choice(["=", "=", "+=", "-="]).unwrap();
    match rng.u32(..12) {
        10.. => format!("result = 16 * {}", generate_float_expression(rng, 3)),
        0..2 => format!("result = (cells[({b}) & 3] {op} {a})"),
        2 => format!("result = (*cursor {op} {a})"),
        3 => format!("result = (count {op} {a})"),
        4 => format!("long pair[] = {{{a}, {b}}}; result = pair[0] ^ pair[1] << 8"),
        _ => format!("result = {}", generate_expression(rng, 2)),
    }
}

#[test]
fn certain_orders_are_those_of_gcc() {
    let mut rng = Rng::with_seed(1);
    let statements: Vec<_> = (0..CASE_COUNT).map(|_| generate_statement(&mut rng)).collect();
    let (mut source, mut calls) = (PRELUDE.to_owned(), String::new());
    for (index, statement) in statements.iter().enumerate() {
        let print =
            r#"printf("= %ld %d %d %d %d\n", result, cells[0], cells[1], cells[2], cells[3])"#;
        writeln!(
            source,
            "void case{index}(int local) {{ long result; reset(); {statement}; {print}; }}"
        )
        .unwrap();
        write!(calls, "case{index}(2);").unwrap();
    }
    writeln!(source, "int main(void) {{ {calls} }}").unwrap();
    let pair = pair_under(IntegerModel::C, &source, &source);
    let run = Runner::new(&pair).run(Side::Old, &inputs(&[]), &Budget::new(u64::MAX));
    let output = String::from_utf8(collect_stdout(&run)).unwrap();
    assert_eq!((output.lines().count(), run.overflow), (CASE_COUNT, None), "{:?}", run.exit_kind);

    let guard = Callee::Builtin(Builtin::Require(Unspecified::EvaluationOrder));
    let cases =
        pair.programs.old.functions.values().filter(|function| function.name.starts_with("case"));
    let is_certain: Vec<_> = cases
        .map(|case| {
            case.instructions().all(
                |instruction| !matches!(instruction.op, Op::Call { callee, .. } if callee == guard),
            )
        })
        .collect();
    assert!(is_certain.iter().filter(|&&is_certain| is_certain).count() > CASE_COUNT / 2);
    for level in ["-O0", "-O1"] {
        let Some((expected, _)) = run_natively("order", &source, &[level, "-fno-inline"]) else {
            return;
        };
        let lines = output.lines().zip(expected.lines()).enumerate();
        let mismatches: Vec<_> = lines
            .filter(|&(index, (actual, expected))| is_certain[index] && actual != expected)
            .map(|(index, lines)| format!("{}: {lines:?}", statements[index]))
            .collect();
        assert!(mismatches.is_empty(), "{level}:\n{}", mismatches.join("\n"));
    }
}
