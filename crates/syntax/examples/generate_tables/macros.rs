//! The macros that each header defines under each set of feature test macros.

use std::collections::{BTreeMap, BTreeSet};

use lockstep_syntax::ast::Item;
use lockstep_syntax::{parse, tokens};

use crate::run_gcc;

const HEADERS: &str = "assert.h complex.h ctype.h errno.h fenv.h float.h inttypes.h iso646.h \
    limits.h locale.h math.h setjmp.h signal.h stdalign.h stdarg.h stdatomic.h stdbool.h stddef.h \
    stdint.h stdio.h stdlib.h stdnoreturn.h string.h tgmath.h threads.h time.h uchar.h wchar.h \
    wctype.h alloca.h arpa/inet.h byteswap.h dirent.h dlfcn.h endian.h err.h fcntl.h features.h \
    getopt.h grp.h libgen.h malloc.h memory.h netinet/in.h poll.h pthread.h pwd.h \
    sched.h semaphore.h strings.h sys/cdefs.h sys/file.h sys/mman.h sys/param.h sys/resource.h \
    sys/select.h sys/socket.h sys/stat.h sys/time.h sys/types.h sys/uio.h sys/wait.h sysexits.h \
    unistd.h";

/// In the order of the variants of `Dialect` in `src/headers/mod.rs`.
const DIALECT_FLAGS: [&str; 9] = [
    "-std=gnu17",
    "-D_GNU_SOURCE",
    "-D_POSIX_C_SOURCE=1",
    "-D_POSIX_C_SOURCE=199309L",
    "-D_POSIX_C_SOURCE=200112L",
    "-D_POSIX_C_SOURCE=200809L",
    "-D_XOPEN_SOURCE=500",
    "-D_XOPEN_SOURCE=600",
    "-D_XOPEN_SOURCE=700",
];

/// The identifiers, other than types and macros, that a modelled replacement list may contain.
const MODELLED_WORDS: &str = "char short int long signed unsigned float double void const sizeof \
    _Bool _Complex _Noreturn _Alignas _Alignof _Static_assert _Thread_local __extension__ \
    __attribute__ __nothrow__ __leaf__ __builtin_offsetof __builtin_va_arg __builtin_nanf \
    __builtin_inff __builtin_inf";

/// Longer replacement lists of macros that start with `__` are omitted, to keep the table small.
const MAX_INTERNAL_BODY_BYTES: usize = 72;

/// Macro names with what follows each in its `#define`: any parameter list, a space and the body.
type Definitions = BTreeMap<String, String>;

/// For each header index, the bit set of dialects. The last index stands for the compiler.
type Availability = BTreeMap<usize, u16>;

pub(crate) fn generate_table() -> String {
    let headers: Vec<_> = HEADERS.split(' ').collect();
    let includes: Vec<_> = headers.iter().map(|name| format!("#include <{name}>\n")).collect();
    let predefined = list_definitions(DIALECT_FLAGS[0], "");
    let mut entries = BTreeMap::<(String, String), Availability>::new();
    for (name, body) in expand_internal_macros(DIALECT_FLAGS[0], "", &predefined) {
        entries.entry((name, body)).or_default().insert(headers.len(), u16::MAX >> 7);
    }
    for (dialect, flag) in DIALECT_FLAGS.into_iter().enumerate() {
        for (header, include) in includes.iter().enumerate() {
            let mut definitions = list_definitions(flag, include);
            let is_glibc_header = definitions.contains_key("_FEATURES_H");
            definitions.retain(|name, _| {
                // A `__need_` macro is an argument of one header to another, which undefines it.
                !predefined.contains_key(name)
                    && !name.starts_with("__need_")
                    && (is_glibc_header || !name.ends_with("_SOURCE"))
            });
            for entry in expand_internal_macros(flag, include, &definitions) {
                *entries.entry(entry).or_default().entry(header).or_default() |= 1 << dialect;
            }
        }
    }

    let all_includes = includes.concat();
    let names: BTreeSet<_> = entries.keys().map(|(name, _)| name.as_str()).collect();
    let enumerators = evaluate_enumerators(&all_includes, entries.keys());
    let (guarded, repeated) = classify_redefinitions(&all_includes, &names);
    let mut classes = Vec::new();
    let mut lines = BTreeSet::new();
    for ((name, body), availability) in &entries {
        let class = classes.iter().position(|known| *known == availability).unwrap_or_else(|| {
            classes.push(availability);
            classes.len() - 1
        });
        let guard = if guarded.contains(name) { "?" } else { "" };
        let repetition = if repeated.contains(name) { "+" } else { "" };
        let replacement = match enumerators.get(name) {
            Some(value) if body.trim() == name => format!("~ {value}"),
            _ => format_replacement(name, body, &names),
        };
        lines.insert(format!("{name} {class}{guard}{repetition}{replacement}\n"));
    }
    let class_lines: String = classes.into_iter().map(format_availability).collect();
    format!("{HEADERS}\n\n{class_lines}\n{}", String::from_iter(lines))
}

fn list_definitions(flag: &str, include: &str) -> Definitions {
    run_gcc(&[flag, "-E", "-dM"], include).lines().filter_map(parse_definition).collect()
}

fn parse_definition(line: &str) -> Option<(String, String)> {
    let definition = line.strip_prefix("#define ")?;
    let (name, rest) = definition.split_at(definition.find([' ', '('])?);
    Some((name.to_owned(), rest.to_owned()))
}

/// Expands the macros that start with `__` in each body, so that no entry depends on them.
fn expand_internal_macros(flag: &str, include: &str, definitions: &Definitions) -> Definitions {
    let mut source = format!("{include}#define __QUOTE(...) #__VA_ARGS__\n");
    source += "#define __EXPAND(...) __QUOTE(__VA_ARGS__)\n";
    for name in definitions.keys().filter(|name| !name.starts_with("__")) {
        source += &format!("#undef {name}\n");
    }
    // The prefix `x` prevents the expansion of the name that labels each line.
    for (name, rest) in definitions {
        let body = rest.split_once(' ').map_or("", |(_, body)| body);
        let is_balanced = body.matches('(').count() == body.matches(')').count();
        if is_balanced && !body.contains('#') && !body.contains("__has_") {
            source += &format!("@x{name}@ __EXPAND({body})\n");
        }
    }
    let mut expanded = definitions.clone();
    for line in run_gcc(&[flag, "-E", "-P"], &source).lines() {
        if let Some((name, quoted)) = line.strip_prefix("@x").and_then(|rest| rest.split_once('@'))
        {
            let body = &quoted.trim()[1..quoted.trim().len() - 1];
            let parameters = definitions[name].split(' ').next().unwrap_or_default();
            let body = body.replace("\\\"", "\"").replace("\\\\", "\\");
            expanded.insert(name.to_owned(), format!("{parameters} {body}"));
        }
    }
    expanded
}

/// Returns the values of the enumerators that are also macros, as in `#define DT_DIR DT_DIR`.
fn evaluate_enumerators<'e>(
    includes: &str,
    entries: impl Iterator<Item = &'e (String, String)>,
) -> BTreeMap<String, i32> {
    let is_enumerator = |(name, body): &&(String, String)| {
        body.trim() == name && !name.contains(char::is_lowercase)
    };
    let names: Vec<_> = entries.filter(is_enumerator).map(|(name, _)| name.clone()).collect();
    let mut source = format!("{includes}void print_values(void) {{\n");
    for name in &names {
        source += &format!("#ifdef {name}\nasm(\"@{name} %c0\" :: \"i\"({name}));\n#endif\n");
    }
    let assembly = run_gcc(&["-D_GNU_SOURCE", "-S", "-o-"], &(source + "}"));
    let parse_value = |line: &str| {
        let (name, value) = line.trim().strip_prefix('@')?.split_once(' ')?;
        Some((name.to_owned(), value.parse().ok()?))
    };
    assembly.lines().filter_map(parse_value).collect()
}

/// Returns the macros that the headers define only if they are undefined, and those that more than
/// one directive defines.
fn classify_redefinitions(
    includes: &str,
    names: &BTreeSet<&str>,
) -> (BTreeSet<String>, BTreeSet<String>) {
    let (mut seen, mut repeated) = (BTreeSet::new(), BTreeSet::new());
    for line in run_gcc(&["-D_GNU_SOURCE", "-E", "-dD"], includes).lines() {
        repeated.extend(
            parse_definition(line).map(|(name, _)| name).filter(|name| !seen.insert(name.clone())),
        );
    }
    let mut tested = BTreeSet::new();
    let dependencies = run_gcc(&["-D_GNU_SOURCE", "-M"], includes);
    for path in dependencies.split_whitespace().filter(|path| path.starts_with('/')) {
        let header = tokens(&std::fs::read_to_string(path).expect("the header is readable"));
        for line in header.chunk_by(|_, next| !next.starts_line) {
            if line.len() > 2 && line[0].text == "#" && line[1].text.contains("if") {
                tested.extend(line[2..].iter().map(|token| token.text.clone()));
            }
        }
    }
    tested.retain(|name| {
        let source = format!("#define {name} 12345\n{includes}");
        names.contains(name.as_str())
            && !name.starts_with('_')
            && list_definitions("-D_GNU_SOURCE", &source)
                .get(name)
                .is_some_and(|body| body == " 12345")
    });
    (tested, repeated)
}

/// Formats the definition `rest` of the macro `name`, in a form that the front end can model.
fn format_replacement(name: &str, rest: &str, macros: &BTreeSet<&str>) -> String {
    let (parameters, body) = rest.split_once(' ').unwrap_or((rest, ""));
    let long_double = body.strip_prefix("((double)").and_then(|body| body.strip_suffix("L)"));
    let equivalent = match body {
        "(__builtin_huge_val ())" => Some("__builtin_inf()"),
        "(__builtin_huge_valf ())" => Some("__builtin_inff()"),
        _ => long_double,
    };
    if let Some(equivalent) = equivalent {
        return format!("~ {equivalent}");
    }
    let parameter_names: Vec<_> = parameters.split(['(', ',', ')']).collect();
    let is_modelled = |word: &str| {
        parameter_names.contains(&word)
            || macros.contains(word)
            || MODELLED_WORDS.split(' ').any(|known| known == word)
            || matches!(parse(&format!("{word} x;")).unit.items[..], [Item::Declaration(_)])
    };
    let is_small = !name.starts_with("__") || body.len() <= MAX_INTERNAL_BODY_BYTES;
    // Lowering models a lower-case macro such as `isascii` or `htonl` as a function.
    let is_library_call = !parameters.is_empty()
        && name.starts_with(char::is_lowercase)
        && !matches!(name, "offsetof" | "va_arg" | "howmany" | "roundup" | "powerof2");
    let is_pasted = body.contains("##");
    let has_modelled_words =
        tokens(body).iter().all(|token| !token.is_word || is_pasted || is_modelled(&token.text));
    if is_small && has_modelled_words && !is_library_call {
        format!(":{}", rest.trim_end())
    } else if parameters.is_empty() {
        "!".to_owned()
    } else {
        "!()".to_owned()
    }
}

/// Formats `availability` as pairs of bit sets, dialects and then headers, in hexadecimal.
fn format_availability(availability: &Availability) -> String {
    let mut headers_by_dialects = BTreeMap::<u16, u128>::new();
    for (header, &dialects) in availability {
        *headers_by_dialects.entry(dialects).or_default() |= 1 << header;
    }
    let pairs = headers_by_dialects.iter().map(|(dialects, set)| format!("{dialects:x}:{set:x}"));
    pairs.collect::<Vec<_>>().join(" ") + "\n"
}
