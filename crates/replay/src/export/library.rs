//! The macros that stand between one version and libc.
//!
//! libc itself does whatever the input fixes: it reads standard input, prints, and generates random
//! numbers from a seed. Only a call whose result is part of the input goes to a stub.

use std::collections::BTreeMap;

use lockstep_ir::Program;

/// The functions that end the process, which must first say how, and what each is replaced by.
const EXITS: [(&str, &str); 7] = [
    ("exit", " lockstep_exit"),
    ("_exit", " lockstep_exit_immediately"),
    ("_Exit", " lockstep_exit_immediately"),
    ("quick_exit", " lockstep_exit_immediately"),
    ("abort", " lockstep_abort"),
    ("__builtin_trap", " lockstep_abort"),
    ("__assert_fail", "(...) lockstep_abort()"),
];

/// The functions that may be given an object of the input, which is not on the heap of the test.
pub(super) const DEALLOCATORS: [&str; 3] = ["free", "realloc", "reallocarray"];

/// The functions of a stream: the names of each, the first of which is its external's, and its parameters.
const STREAM_FUNCTIONS: [(&str, &str); 12] = [
    ("fgetc getc getc_unlocked", "stream"),
    ("ungetc", "character, stream"),
    ("fgets", "buffer, size, stream"),
    ("fread", "buffer, size, count, stream"),
    ("fscanf", "stream, ..."),
    ("feof", "stream"),
    ("ferror", "stream"),
    ("clearerr", "stream"),
    ("fseek", "stream, offset, origin"),
    ("ftell", "stream"),
    ("rewind", "stream"),
    ("fclose", "stream"),
];

/// The other externals that are more than a stub. `STUB` stands for the stub's name.
const WRAPPERS: [(&str, &str); 10] = [
    ("perror", "(prefix) (perror)(prefix)"),
    ("srand", "(seed) (lockstep_is_seeded = 1, (srand)(seed))"),
    ("srandom", "(seed) (lockstep_is_seeded = 1, (srandom)(seed))"),
    ("rand", "() (lockstep_is_seeded ? (rand)() : STUB())"),
    ("random", "() (lockstep_is_seeded ? (random)() : STUB())"),
    (
        "time",
        "(target) ({ long *lockstep_target = (target), lockstep_now = STUB(0); lockstep_target ? *lockstep_target = lockstep_now : lockstep_now; })",
    ),
    (
        "fopen",
        "(...) ({ FILE *lockstep_file = (FILE *)STUB(__VA_ARGS__); if (!lockstep_file) errno = ENOENT; lockstep_file; })",
    ),
    ("remove", "(...) lockstep_set_errno(STUB(__VA_ARGS__), ENOENT)"),
    ("rename", "(...) lockstep_set_errno(STUB(__VA_ARGS__), ENOENT)"),
    (
        "fflush",
        "(stream) ({ FILE *lockstep_stream = (FILE *)(stream); !lockstep_stream || lockstep_stream == stdout || lockstep_stream == stderr ? (fflush)(lockstep_stream) : lockstep_set_errno(STUB(lockstep_stream), ENOSPC); })",
    ),
];

/// The macros for `program` by name, each as the text that follows its name in a `#define`.
/// `format_stub` gives the name of an external's stub.
pub(super) fn list_macros(
    program: &Program,
    format_stub: impl Fn(&str) -> String,
) -> BTreeMap<String, String> {
    let mut macros = BTreeMap::from(EXITS.map(|(name, body)| (name.to_owned(), body.to_owned())));
    macros.extend(DEALLOCATORS.map(|name| (name.to_owned(), format!(" lockstep_{name}"))));
    for external in program.externals.values().filter(|external| external.is_library) {
        let (name, stub) = (&*external.name, format_stub(&external.name));
        let stream_function =
            STREAM_FUNCTIONS.iter().find(|row| row.0.split(' ').next() == Some(name));
        if let Some((aliases, parameters)) = stream_function {
            let body = wrap_stream_function(name, parameters, &stub);
            macros.extend(aliases.split(' ').map(|alias| (alias.to_owned(), body.clone())));
        } else {
            let wrapper = WRAPPERS.iter().find(|row| row.0 == name).map_or(" STUB", |row| row.1);
            macros.insert(name.to_owned(), wrapper.replace("STUB", &stub));
        }
    }
    macros
}

/// A macro that calls libc for `stdin`, and `stub` for any other stream.
fn wrap_stream_function(name: &str, parameters: &str, stub: &str) -> String {
    let arguments = parameters.replace("stream", "lockstep_stream").replace("...", "__VA_ARGS__");
    let stub_call = match name {
        // Its stub says only whether it returns the buffer.
        "fgets" => format!("{stub}({arguments}) ? (char *)(buffer) : 0"),
        "fclose" => format!("lockstep_set_errno({stub}({arguments}), ENOSPC)"),
        _ => format!("{stub}({arguments})"),
    };
    format!(
        "({parameters}) ({{ FILE *lockstep_stream = (FILE *)(stream); \
         lockstep_stream == stdin ? ({name})({arguments}) : {stub_call}; }})"
    )
}
