//! Files as they lie in a project: with headers and macros.

use crate::{ODD, capture_json, capture_text, command, create_directory, lockstep};

#[test]
fn a_macro_from_the_command_line_reaches_both_versions() {
    let [old, new] = ["n < LIMIT", "n < 8"].map(|it| format!("int f(int n) {{ return {it}; }}"));
    for (flags, code) in [("-DLIMIT=8", 0), ("-D LIMIT=9", 1), ("", 2)] {
        assert_eq!(capture_json(&mut command("define", &old, &new, flags)).0, code, "{flags}");
    }
    let (_, report) = capture_json(&mut command("define", &old, &new, "-D 8=LIMIT"));
    assert_eq!(report["diagnostics"][0]["file"], "options");
}

#[test]
fn each_version_has_the_headers_beside_it_and_both_those_of_the_include_path() {
    let source = "#include \"size.h\"\n#include <lib/cap.h>\nint f(int n) { return cap(n, SIZE); }";
    let cap = "#include \"min.h\"\nstatic inline int cap(int a, int b) { return MIN(a, b); }\n\
        static inline void unused(void) { __asm__(\"nop\"); }";
    let files = [
        ("v1/f.c", source),
        ("v1/size.h", "#define SIZE 4"),
        ("v2/f.c", source),
        ("v2/size.h", "#define SIZE 5"),
        ("include/size.h", "#error the one beside the file comes first"),
        ("include/lib/cap.h", cap),
        ("include/lib/min.h", "#define MIN(a, b) ((a) < (b) ? (a) : (b))"),
    ];
    let directory = create_directory("headers", &files);
    let (code, report) = capture_json(&mut lockstep(&directory, "check v1/f.c v2/f.c -Iinclude"));
    assert_eq!(code, 1, "{report}");
    assert_eq!(report["witness"]["inputs"]["n"], "5");
    assert_eq!(capture_json(&mut lockstep(&directory, "check v1/f.c v1/f.c -I include")).0, 0);
    let mut unreadable = lockstep(&directory, "check v1/f.c v1/f.c -I include --entry unused");
    assert!(capture_text(&mut unreadable).2.starts_with("error: in this header: "));
    let (_, _, stderr) = capture_text(&mut lockstep(&directory, "check v1/f.c v1/f.c"));
    assert!(stderr.contains("with `-I`"), "{stderr}");
}

#[test]
fn missing_include_directory_is_an_error() {
    let directory = create_directory("include-directory", &[("a.c", ODD)]);
    for subcommand in ["check", "correlate"] {
        for (path, expected) in
            [("absent", "absent does not exist"), ("a.c", "a.c is not a directory")]
        {
            let arguments = format!("{subcommand} a.c a.c -I {path}");
            let (code, _, stderr) = capture_text(&mut lockstep(&directory, &arguments));
            assert!(code == 2 && stderr.contains(expected), "{stderr}");
        }
    }
}
