//! Files whose roots cannot be read for want of their headers.

use lockstep_ir::Side;
use lockstep_lower::Request;

use crate::attempt;

const FILE: &str = r#"#include "server.h"
#define LIMIT 5
MODULE_LICENSE("MIT");
static int backoff(int n) { return n > LIMIT ? 32 : 1 << n; }
API status_t serve(socket_t *s) { for_each(c, s) { wait(backoff(c->tries)); } }
u32 mix(u32 h) { return h * 31; }
int main(void) { return serve(open_socket(PORT)); }
"#;

/// The entries, or else the messages, each with its help.
fn outcome(old: &str, new: &str) -> Result<Vec<String>, String> {
    match attempt(old, new, &Request::default()) {
        Ok(prepared) => Ok(prepared
            .pairs
            .iter()
            .map(|pair| pair.entry_function(Side::Old).name.clone())
            .collect()),
        Err(all) => {
            Err(all.iter().map(|error| format!("{}: {:?}\n", error.message, error.help)).collect())
        }
    }
}

#[test]
fn the_edited_function_is_the_entry() {
    let filler =
        (0..3000).map(|n| format!("handle_t f{n}(handle_t h) {{ return next(h, {n}); }}\n"));
    let old = FILE.to_owned() + &filler.collect::<String>();
    let new = old.replace(
        "static int backoff",
        "int power(int n) { return 1 << n; }\n/* Waits. */ int backoff",
    );
    assert_eq!(
        outcome(&old, &new.replace("32 : 1 << n", "32 : power(n)")),
        Ok(vec!["backoff".into()])
    );
}

#[test]
fn an_edited_function_that_cannot_be_read_gets_the_only_errors() {
    assert_eq!(outcome(FILE, &FILE.replace("31", "33")), Ok(vec!["mix".into()]));
    let errors = outcome(FILE, &FILE.replace("wait", "pause")).unwrap_err();
    assert!(errors.contains("`#define API`") && !errors.contains("u32"), "{errors}");
}

#[test]
fn no_other_edit_goes_unchecked() {
    let edited = FILE.replace("n > LIMIT", "LIMIT < n");
    let bare = |text: &str| text.replace("#include \"server.h\"", "");
    for (old, new) in [
        (FILE.to_owned(), edited.replace("LIMIT 5", "LIMIT 6")),
        (FILE.to_owned(), edited.replace("1 << n;", "1 << n;\n#define wait(n)\n")),
        (FILE.to_owned(), edited.clone() + "void wait(int n) {}"),
        (bare(FILE), bare(&edited)),
    ] {
        let errors = outcome(&old, &new).unwrap_err();
        assert!(errors.contains("`backoff` is edited, and has no error"), "{errors}");
    }
}
