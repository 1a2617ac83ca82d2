//! The functions that glibc declares, whether or not they are modelled.

use crate::types::{Arity, Kind, Signature, Type};

/// Groups of names, each after the shape of their prototypes, such as `i(pi)`.
const DECLARATIONS: &str = include_str!("declared.txt");

/// Whether a call of `name` is one of glibc's, in a file that declares it with `prototype`.
pub(crate) fn is_declared(name: &str, prototype: Option<&Signature>) -> bool {
    let words = DECLARATIONS.lines().filter(|line| !line.starts_with('#'));
    let mut shape = "";
    words.flat_map(str::split_whitespace).any(|word| {
        if word.ends_with(')') {
            shape = word;
        }
        word == name && prototype.is_none_or(|prototype| has_shape(prototype, shape))
    })
}

fn has_shape(prototype: &Signature, shape: &str) -> bool {
    let parameters: String =
        prototype.parameters.iter().map(|parameter| get_class(&parameter.ty)).collect();
    let fixed = shape[2..].trim_end_matches([')', '.']);
    shape.starts_with(['*', get_class(&prototype.result)])
        && (shape.starts_with('*')
            || prototype.arity == Arity::Unspecified
            || parameters == fixed
            || shape.contains('.') && parameters.starts_with(fixed))
}

fn get_class(ty: &Type) -> char {
    match ty.kind {
        Kind::Void => 'v',
        Kind::Int(_) => 'i',
        // `long double` and `_Complex` are the refused types that prototypes pass.
        Kind::Extended | Kind::Float(_) | Kind::Unsupported(_) => 'f',
        Kind::Struct(_) => 's',
        Kind::Pointer(_) | Kind::Array(..) | Kind::Function(_) => 'p',
    }
}
