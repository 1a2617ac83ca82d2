//! The form of the lowered code, which engines compare and print.

use lockstep_ir::{Callee, Exit, Expr, Function, Id, Object, Op, Role, Side, VariableId};
use lockstep_lower::Request;
use lockstep_report::IntegerModel::{self, C, Ideal, Wrap};

use crate::{attempt, entry_f};

/// The blocks of `f`, without its statement marks, as `op; op; exit | op; exit`.
fn lowered(ints: IntegerModel, source: &str) -> String {
    let prepared = attempt(source, source, &Request { ints, ..entry_f() }).unwrap();
    let function = prepared.pairs[0].entry_function(Side::Old);
    let blocks = function.blocks.values().map(|block| {
        let ops = block.instructions.iter().filter(|instruction| instruction.op != Op::Statement);
        let ops = ops.map(|instruction| show_op(function, &instruction.op));
        ops.chain([show_exit(function, &block.exit)]).collect::<Vec<_>>().join("; ")
    });
    blocks.collect::<Vec<_>>().join(" | ")
}

fn show_op(function: &Function, op: &Op) -> String {
    let operands = show_all(function, op.operands());
    let text = match op {
        Op::Assign(..) => operands,
        Op::Begin(local, _) | Op::End(local) => {
            format!("{} L{} {operands}", variant(op), local.index())
        }
        Op::Call { callee: Callee::Defined(id), .. } => format!("F{}({operands})", id.index()),
        _ => format!("{}({operands})", variant(op)),
    };
    let target = op.assigned().map(|variable| format!("{} = ", function.variables[variable].name));
    target.unwrap_or_default() + text.trim_end()
}

fn show_exit(function: &Function, exit: &Exit) -> String {
    let operand = exit.operand().map(|value| show(function, value));
    let targets = exit.successors().map(|next| next.index().to_string());
    [variant(exit)].into_iter().chain(operand).chain(targets).collect::<Vec<_>>().join(" ")
}

fn show(function: &Function, expr: &Expr) -> String {
    let name = |variable: VariableId| function.variables[variable].name.clone();
    let head = match expr {
        Expr::Int(value) => return value.to_string(),
        Expr::Variable(variable) => return name(*variable),
        Expr::IfSet { variable, .. } => return name(*variable) + "?",
        Expr::Address(Object::Local(id)) => return format!("L{}", id.index()),
        Expr::Address(Object::Global(id)) => return format!("G{}", id.index()),
        Expr::Arithmetic(op, ..) => variant(op),
        Expr::Compare(comparison, ..) => variant(comparison),
        Expr::Fit(ty, overflow_behavior, _) => {
            format!("{overflow_behavior:?}{}{}", if ty.signed { 'I' } else { 'U' }, ty.bits)
        }
        _ => variant(expr),
    };
    format!("{head}({})", show_all(function, expr.operands()))
}

fn show_all<'e>(function: &Function, operands: impl Iterator<Item = &'e Expr>) -> String {
    operands.map(|operand| show(function, operand)).collect::<Vec<_>>().join(", ")
}

fn variant(value: &impl std::fmt::Debug) -> String {
    format!("{value:?}").chars().take_while(char::is_ascii_alphabetic).collect()
}

#[test]
fn arithmetic_is_checked_only_where_it_can_go_wrong() {
    for (ints, expression, expected) in [
        (C, "a + b", "OverflowI32(Add(a, b))"),
        (Wrap, "a + b", "WrapI32(Add(a, b))"),
        (Ideal, "(char)(a + b) - u", "Subtract(Add(a, b), u)"),
        (C, "a - u", "WrapU32(Subtract(WrapU32(a), u))"),
        (C, "c * c + 1", "Add(Multiply(c, c), 1)"),
        (C, "(long)a * b", "Multiply(a, b)"),
        (C, "a / 2 + a % 3", "Add(Divide(a, 2), Remainder(a, 3))"),
        (C, "a / b", "OverflowAndFaultI32(Divide(a, b))"),
        (Wrap, "a / -1", "FaultI32(Divide(a, -1))"),
        (C, "a << b", "WrapI32(ShiftLeft(a, Below(b, 32)))"),
        (Ideal, "a << b", "ShiftLeft(a, Below(b, 64))"),
        (C, "a >> (b & 31)", "ShiftRight(a, Bits(b, 31))"),
        (C, "~u", "Subtract(4294967295, u)"),
        (C, "(_Bool)a", "NotEqual(a, 0)"),
        (C, "!(a < b)", "GreaterOrEqual(a, b)"),
        (C, "(int)d", "OverflowAndFaultI32(FloatToInt(d))"),
        (C, "(1 << 31) + sizeof(int) * (2 && 3 ? 5 : 1 / 0) == 0xffffffff80000014", "1"),
        (C, "INT_MAX + 1", "OverflowI32(2147483648)"),
        (Wrap, "INT_MAX + 1", "-2147483648"),
        (C, "0 * (1 / 0)", "Multiply(0, Divide(1, 0))"),
    ] {
        let source = format!(
            "long f(int a, int b, unsigned u, char c, double d) {{ return {expression}; }}"
        );
        assert_eq!(lowered(ints, &source), format!("Return {expected}"), "{expression}");
    }
}

#[test]
fn statements_take_few_instructions() {
    for (body, expected) in [
        ("i++;", "i = WrapI32(Add(i, 1)); Return"),
        ("i = g(j);", "i = F0(j); Return"),
        ("g(j);", "F0(j); Return"),
        (
            "i = j ? g(1) : 2;",
            "Branch NotEqual(j, 0) 1 2 | i = F0(1); Jump 3 | i = 2; Jump 3 | Return",
        ),
        (
            "if (!p || i) j = 0;",
            "Branch SamePointer(p, Null()) 2 1 | Branch NotEqual(i, 0) 2 3 | j = 0; Jump 3 | Return",
        ),
        ("while (i) i = j;", "Jump 1 | Branch NotEqual(i, 0) 2 3 | i = j; Jump 1 | Return"),
        ("if (0) g(1); do { i = 1; } while (0);", "i = 1; Return"),
        ("i = i % j;", "Evaluate(FaultI32(Divide(i, j))); i = Remainder(i, j); Return"),
        ("i = *p ^ g(j) ^ i;", "%2 = Load(p); %1 = F0(j); i = Bits(Bits(%2, %1), i); Return"),
        ("j = i ^ (i = 2);", "%1 = i; i = 2; Call(0); j = Bits(%1, i); Return"),
        (
            "int a[3][2]; p = &a[i][j];",
            "p = Offset(Offset(L0, Multiply(Below(i, 3), 8)), Multiply(Below(j, 3), 4)); Return",
        ),
        (
            "int a[1000000000] = {[1] = 7};",
            "Fill(L0, 0, 4000000000); Store(Offset(L0, 4), 7); Return",
        ),
        ("int a[2] = {1, 2};", "Store(L0, 1); Store(Offset(L0, 4), 2); Return"),
    ] {
        let source =
            format!("int g(int x) {{ return x; }} void f(int i, int j, int *p) {{ {body} }}");
        assert_eq!(lowered(Wrap, &source), expected, "{body}");
    }
}

#[test]
fn objects_begin_and_end_however_control_moves() {
    for (body, expected) in [
        ("{ int a[1]; }", "Begin L0; End L0; Return"),
        (
            "for (;;) { int a[1]; if (i) break; }",
            "Jump 1 | Begin L0; Branch NotEqual(i, 0) 2 3 | End L0; Return | End L0; Jump 1",
        ),
        ("goto in; { int a[1]; in: i = 0; }", "Begin L0; i = 0; End L0; Return"),
        ("switch (i) { int a[1]; default: i = 0; }", "Begin L0; i = 0; End L0; Return"),
        (
            "again:; char a[c]; goto again;",
            "Jump 1 | %1 = c; Evaluate(Below(Subtract(%1, 1), 9223372036854775807)); Begin L0 %1; End L0; Jump 1",
        ),
    ] {
        assert_eq!(lowered(C, &format!("void f(int i, char c) {{ {body} }}")), expected, "{body}");
    }
}

#[test]
fn only_variables_that_may_be_read_unset_have_flags() {
    for (body, has_flag) in [
        ("int x; if (c) x = 1; else x = 2; return x;", false),
        ("int x; do x = 1; while (c); return x;", false),
        ("int x; if (c) x = 1; return x;", true),
        ("int x = x; return 0;", true),
        ("goto end; int x = 1; end: return x;", true),
        ("for (;;) { int x; if (c) x = 1; else return x; }", true),
        ("switch (c) { case 0:; int x = 1; default: return x; }", true),
    ] {
        let source = format!("int f(int c) {{ {body} }}");
        let pair = crate::pair(&source, &source);
        let mut variables = pair.entry_function(Side::Old).variables.values();
        assert_eq!(
            variables.any(|variable| matches!(variable.role, Role::SetFlag(_))),
            has_flag,
            "{body}"
        );
    }
}

#[test]
fn a_loop_starts_with_the_statement_of_its_condition() {
    let source = "void f(int n) {\n  for (int i = 0;\n    i < n;\n    i++)\n    n--;\n}";
    let pair = crate::pair(source, source);
    let lines = pair.entry_function(Side::Old).blocks.map(|block| {
        let statements =
            block.instructions.iter().filter(|instruction| instruction.op == Op::Statement);
        (
            statements.map(|instruction| instruction.location.line).collect::<Vec<_>>(),
            block.exit_location.line,
        )
    });
    let lines: Vec<_> = lines.values().cloned().collect();
    assert_eq!(lines, [(vec![2], 2), (vec![3], 3), (vec![5, 4], 4), (vec![], 6)]);
}

#[test]
fn a_global_lists_only_the_cells_that_are_not_zero() {
    let source = r#"struct { char s[3]; struct { int x, y; }; int *p; } g[1000000000] =
        { "a", 0, 5, [2].y = 6, &g[1].x, [0].s = "" }; void f(void) {}"#;
    let pair = crate::pair(source, source);
    let global = pair.programs.old.globals.values().next().unwrap();
    let function = pair.entry_function(Side::Old);
    let cells = global
        .initial
        .iter()
        .flatten()
        .map(|cell| format!("{}: {}", cell.offset, show(function, &cell.value)));
    assert_eq!(cells.collect::<Vec<_>>(), ["8: 5", "56: 6", "64: Offset(G0, 28)"]);
}
