//! Entries, inputs, shapes and assumptions.

use lockstep_ir::{Binding, Extent, IntRange, Op, Pair, Shape, ShapeId, Side, Sides};
use lockstep_lower::Request;
use lockstep_report::{IntegerModel, Source};

use crate::{attempt, entry_f, pair};

fn entries(old: &str, new: &str) -> (Vec<String>, Vec<String>) {
    let prepared = attempt(old, new, &Request::default()).unwrap();
    let names = prepared.pairs.iter().map(|pair| pair.entry_function(Side::Old).name.clone());
    (names.collect(), prepared.notes)
}

fn input_names(pair: &Pair) -> String {
    pair.inputs.iter().map(|input| &*input.name).collect::<Vec<_>>().join(" ")
}

fn show(pair: &Pair, shape: ShapeId) -> String {
    let bound = |bound: Option<i128>| bound.map(|bound| bound.to_string()).unwrap_or_default();
    match &pair.shapes[shape] {
        Shape::Int(IntRange { lo: min, hi: max }) => format!("{}..{}", bound(*min), bound(*max)),
        Shape::Pointer(target, _)
            if *target <= shape && matches!(pair.shapes[*target], Shape::Struct(_)) =>
        {
            "*struct".into()
        }
        Shape::Pointer(target, Extent::Unknown) => format!("*{}", show(pair, *target)),
        Shape::Pointer(target, extent) => format!("{extent:?} {}", show(pair, *target)),
        Shape::Struct(fields) => {
            fields.iter().map(|(name, field)| format!("[{name} {}]", show(pair, *field))).collect()
        }
        other => format!("{other:?}"),
    }
}

#[test]
fn entries_are_main_or_else_the_roots_and_the_exported_functions() {
    let helpers = "static void leaf(void) {} void a(void) { if (0) leaf(); } void c(void); \
        void b(void) { c(); } void c(void) { b(); }";
    assert_eq!(entries(helpers, helpers).0, ["a", "b", "c"]);
    let exported = helpers.replace("static ", "");
    assert_eq!(entries(&exported, &exported).0, ["leaf", "a", "b", "c"]);
    let with_main = format!("{helpers} int main(void) {{}}");
    assert_eq!(entries(&with_main, &with_main).0, ["main"]);
    assert_eq!(entries("void a(void) {}", "void b(void) {}").0, ["a"]);

    let wrapped = format!("{helpers} void wrapper(void) {{ a(); }}");
    assert_eq!(entries(helpers, &wrapped).0, ["a", "b", "c"]);
    let prepared = attempt(helpers, &wrapped, &Request::default()).unwrap();
    assert_eq!(prepared.unmatched_exports.new, ["wrapper"]);
}

#[test]
fn a_missing_entry_lists_the_candidates() {
    let source = "void a(void) {} void b(void) {}";
    let error = &attempt(source, source, &entry_f()).unwrap_err()[0];
    assert_eq!(
        (error.file, &*error.message),
        (Source::Options, "neither version defines the entry `f`")
    );
    assert_eq!(error.help.as_deref(), Some("both versions define `a`, `b`"));
    let error = &attempt(source, "int x;", &Request::default()).unwrap_err()[0];
    assert_eq!((error.file, &*error.message), (Source::New, "the new version defines no function"));
}

#[test]
fn parameters_go_by_position_or_else_by_name() {
    let bindings = |old, new| {
        let position =
            |binding| if let Some(Binding::Parameter(at)) = binding { Some(at) } else { None };
        let inputs = pair(old, new).inputs.into_iter();
        inputs
            .map(|input| (input.name, position(input.binding.old), position(input.binding.new)))
            .collect::<Vec<_>>()
    };
    let (a, b, c) = (String::from("a"), String::from("b"), String::from("c"));
    let old = "void f(int a, int b) {}";
    assert_eq!(
        bindings(old, "void f(int b, int a) {}"),
        [(a.clone(), Some(0), Some(0)), (b.clone(), Some(1), Some(1))]
    );
    assert_eq!(
        bindings(old, "void f(int c, int b, int a) {}"),
        [(a, Some(0), Some(2)), (b, Some(1), Some(1)), (c, None, Some(0))]
    );
}

#[test]
fn a_scalar_parameter_has_its_old_type_and_memory_what_both_types_hold() {
    for (old, new, expected, differs) in [
        ("char x", "const signed char x", "-128..127", false),
        ("short x", "unsigned x", "-32768..32767", true),
        ("float x", "double x", "Float(Single)", true),
        ("char x", "float x", "-128..127", true),
        ("void *x", "void *x", "*0..255", false),
        ("bool *x", "bool x[]", "Unbounded 0..1", true),
        ("bool x[2]", "bool x[3]", "Elements(3) 0..1", true),
        ("bool &x", "bool *x", "Reference 0..1", true),
        ("struct hidden *x", "struct hidden *x", "*Opaque", false),
        ("struct one x", "struct two x", "[a 0..1][next *struct][b 0..1]", true),
    ] {
        let [old, new] = [old, new].map(|parameter| {
            format!("struct one {{ bool a; struct one *next; }}; struct two {{ bool b, a; struct two *next; }}; void f({parameter}) {{}}")
        });
        let prepared = attempt(&old, &new, &entry_f()).unwrap();
        let pair = &prepared.pairs[0];
        assert_eq!(show(pair, pair.inputs[0].shape), expected);
        assert_eq!(!prepared.notes.is_empty(), differs, "{expected}");
        assert_eq!(pair.assumption, Sides::default());
    }
}

#[test]
fn unbounded_inputs_keep_only_their_sign() {
    let source = "void f(int a, unsigned char b, bool c) {}";
    let request = Request { ints: IntegerModel::Ideal, ..entry_f() };
    let pair = &attempt(source, source, &request).unwrap().pairs[0];
    assert!(pair.inputs.iter().map(|input| show(pair, input.shape)).eq(["..", "0..", "0..1"]));
}

#[test]
fn integers_that_a_float_would_round_are_dropped() {
    let pair = pair(
        "extern float x; int f(void) { return x; }",
        "extern int x; int f(void) { return x; }",
    );
    assert_eq!(pair.assumption.old, None);
    let assumption = &pair.programs.new.functions[pair.assumption.new.unwrap()];
    assert!(assumption.instructions().any(|instruction| matches!(instruction.op, Op::Assume(_))));
}

#[test]
fn types_with_nothing_in_common_are_an_error() {
    for (old, new, column) in [
        ("void f(int x) {}", "void f(int *x) {}", 8),
        ("void f(int *x) {}", "void f(float *x) {}", 8),
        ("void f(void) {}", "int f(void) { return 0; }", 5),
        ("int g; void f(void) { g = 0; }", "int *g; void f(void) {}", 6),
    ] {
        let error = &attempt(old, new, &entry_f()).unwrap_err()[0];
        assert_eq!((error.file, error.column), (Source::New, column), "{new}");
        assert!(error.message.ends_with("cannot be matched"));
    }
}

#[test]
fn a_global_is_an_input_unless_its_start_is_fixed() {
    const READ: &str = "int get(int *p) { return *p; } int f(void) { return get(&g); }";
    for (old, new, is_input) in [
        ("int g;", "int g;", true),
        ("extern int g;", "extern int g;", true),
        ("int g = 1;", "int g = 2 - 1;", false),
        ("int g = 1;", "int g = 1; void set(void) { g = 2; }", true),
        ("int g = 0;", "int g; void set(void) { g = 2; }", true),
        ("int g = 1;", "int g; void set(void) { g = 2; }", false),
        ("int g = 1;", "int g = 1, *p = &g; void set(void) { *p = 2; }", true),
        ("int g = 1;", "int g = 1; void put(int *p) { *p = 2; } void set(void) { put(&g); }", true),
        ("int g = 1;", "int g = 1; void put(int *p) { *p = 2; }", false),
        ("int g = 1;", "int g = 1; void set(void) { scanf(\"%d\", &g); }", true),
        ("int g = 1;", "int g = 1; void show(const int *); void use(void) { show(&g); }", false),
        ("int g = 1;", "int g = 1; void odd(void) { double _Complex u = g; }", true),
        ("int g = 1;", "int g = 1; void broken(void) { g + ; }", true),
    ] {
        let pair = pair(&format!("{old} {READ}"), &format!("{new} {READ}"));
        assert_eq!(input_names(&pair), if is_input { "g" } else { "" }, "{new}");
        assert_eq!(pair.shared_globals.len(), 1);
    }
    let source = "int g; int main(void) { return g++; }";
    assert_eq!(input_names(&attempt(source, source, &Request::default()).unwrap().pairs[0]), "");
    assert_eq!(input_names(&pair("int g; void f(void) { g++; }", "void f(void) {}")), "");
}

#[test]
fn initialisers_compare_by_value_whatever_the_layout() {
    let old = "struct { int a, b; } g[] = {{1, 2}}; void f(void) { g->a++; }";
    let new = "struct { double b; long a; } g[] = {{2, 1}}; void f(void) { g->a++; }";
    assert_eq!(input_names(&pair(old, new)), "g");
    assert_eq!(input_names(&pair(old, &new.replace("{2, 1}", "{1, 2}"))), "");
}

#[test]
fn a_global_is_compared_unless_it_must_end_the_same() {
    let shared = |old, new| pair(old, new).shared_globals.len();
    assert_eq!(shared("int g = 1; void f(void) {}", "int g = 1; void f(void) {}"), 0);
    assert_eq!(shared("int g = 1; void f(void) {}", "int g = 2; void f(void) {}"), 1);
    assert_eq!(shared("int g; void f(void) {}", "int g; void f(void) { g = 1; }"), 1);
    assert_eq!(shared("void f(void) {}", "void f(void) { errno = 1; }"), 1);
}

#[test]
fn ambiguous_names_are_qualified() {
    let source = "int n; int g(void) { static int n, m; return n++ + m++; } int h(void) { return n; } \
        int f(int m) { { static int k; k++; } { static int k; k++; } return g() + h(); }";
    assert_eq!(input_names(&pair(source, source)), "m n g.n g.m f.k f.k#2");
}

fn assuming(old: &str, new: &str, conditions: &[&str]) -> Result<Pair, (u32, u32, String)> {
    let assume: Vec<_> = conditions.iter().map(|&condition| condition.to_owned()).collect();
    let prepared = attempt(old, new, &Request { assume: &assume, ..entry_f() });
    prepared.map(|mut prepared| prepared.pairs.remove(0)).map_err(|mut errors| {
        let error = errors.remove(0);
        assert_eq!(error.file, Source::Options);
        (error.line, error.column, error.message)
    })
}

#[test]
fn assumptions_see_the_entry_and_the_file() {
    let old = "#define MAX 9\nint limit; void f(int n, char *s) { static int calls; calls++; }";
    let new = "int limit; void f(int n, char *s, int flag) { static int calls; calls++; }";
    let pair = assuming(old, new, &["n < MAX && strlen(s) < limit + calls"]).unwrap();
    assert_eq!(input_names(&pair), "n s flag limit calls");
    assert_eq!(pair.assumption.map(|id| id.is_some()), Sides { old: true, new: false });
    let pair = assuming(old, new, &["!flag"]).unwrap();
    assert_eq!(pair.assumption.map(|id| id.is_some()), Sides { old: false, new: true });
}

#[test]
fn a_bad_assumption_is_blamed_by_its_number() {
    let source = "int g; int next(void) { return g++; } void f(int n) {}";
    let error = |condition| assuming(source, source, &["n > 0", condition]).unwrap_err();
    assert_eq!(error("n < m"), (2, 5, "`m` is not declared".to_owned()));
    assert_eq!(error("n <").0, 2);
    for impure in ["n = 1", "g++", "next()", "rand() > n", "puts(\"\")"] {
        assert!(error(impure).2.starts_with("an assumption may not"), "{impure}");
    }
}
