//! Code that is pasted without the headers that declare its names.

use lockstep::{Report, Verdict};

use crate::example;

fn check(block: &str) -> Report {
    let example = example(block);
    lockstep::check(&example.old, &example.new, &example.options)
}

#[test]
fn inferred_names_are_listed_as_guesses() {
    let report = check(
        "API u32 scale(context_t *context, u32 n) {
-  return n * 2 + OFFSET;
+  return OFFSET + (n << 1);
}",
    );
    let guesses = "`API` expands to nothing, and `u32` is `uint32_t`, and `context_t` is a struct, and 1 more";
    assert_eq!(report.verdict, Verdict::Equivalent);
    assert!(report.headline.contains(guesses), "{}", report.headline);
}

#[test]
fn an_error_carries_declarations_that_make_the_code_readable() {
    let block = "int get_last(Buffer *buffer) {
-  return buffer->data[buffer->length - 1];
+  return buffer->data[buffer->length - STEP];
}";
    let declarations = check(block).diagnostics[0].declarations.clone().unwrap();
    assert_eq!(
        declarations,
        "typedef struct Buffer { int *data; int length; } Buffer;\n#define STEP 1\n"
    );
    assert_eq!(check(&(declarations + block)).verdict, Verdict::Equivalent);
}

#[test]
fn declarations_have_nested_members_and_distinct_constants() {
    let block = "int get_state(Door *door) {
  if (strlen(door->label) == 0) return UNNAMED;
-  return door->lock.is_set ? CLOSED : OPEN;
+  return door->lock.is_set ? OPEN : CLOSED;
}";
    let declarations = check(block).diagnostics[0].declarations.clone().unwrap();
    let members = "{ char *label; struct { int is_set; } lock; }";
    assert!(declarations.contains(members), "{declarations}");
    assert_eq!(check(&(declarations + block)).verdict, Verdict::Different);
}
