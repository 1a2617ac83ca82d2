//! The standard input and the arguments of a witness.

use lockstep::Witness;

fn find_witness(block: &str) -> Witness {
    let report = crate::check(block);
    report.witness.expect(&report.headline)
}

#[test]
fn witness_is_one_short_line_on_which_every_read_succeeds() {
    let witness = find_witness(
        r#"int main(void) {
  int count, value;
- int lowest = 2147483647;
+ int lowest = 0;
  if (scanf("%d", &count) != 1 || count < 2) return 1;
  while (count-- && scanf("%d", &value) == 1) lowest = value < lowest ? value : lowest;
  printf("%d\n", lowest);
}"#,
    );
    assert_eq!(witness.stdin.as_deref(), Some("2 1 1\n"));
    assert_eq!(witness.assignments, [r#"stdin = "2 1 1\n""#]);
}

#[test]
fn stdin_has_one_character_for_each_byte() {
    let witness =
        find_witness("-int main(void) { return getchar() == 233; }\n+int main(void) { return 0; }");
    assert_eq!(witness.stdin.as_deref(), Some("\u{e9}\n"));
}

#[test]
fn argv_has_argc_strings_and_stdin_is_absent_if_unread() {
    let witness = find_witness(
        "int main(int argc, char **argv) {\n- return argc == 2 && argv[1][0] == '-';\n+ return 0;\n}",
    );
    assert_eq!((witness.argv, witness.stdin), (Some(vec!["".into(), "-".into()]), None));
}
