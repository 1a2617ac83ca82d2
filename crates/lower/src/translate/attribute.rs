//! gcc's attributes. One is accepted only if it is modelled, or changes nothing that a run can observe.

use lockstep_syntax::ast::{Attribute, Declarator, Specifiers};

use crate::diagnostic::{LowerResult, SharedDiagnostic, unsupported_error};
use crate::layout::Packing;
use crate::types::{Kind, Signature};

/// The limit of gcc for ELF.
const MAX_ALIGNMENT_BYTES: usize = 1 << 28;

/// The attributes that `declare_function` records.
const MODELLED: &str = "const malloc nonnull noreturn pure returns_nonnull";

/// The attributes that affect only diagnostics, optimisation, instrumentation or placement.
const IGNORED: &str = "access alloc_align alloc_size always_inline artificial cold deprecated \
    designated_init externally_visible fallthrough flatten format format_arg gnu_inline hot inline \
    leaf may_alias maybe_unused no_icf no_instrument_function no_reorder no_sanitize \
    no_sanitize_address no_sanitize_thread no_sanitize_undefined no_stack_protector noclone \
    nocommon nodiscard noinline noipa nonstring noplt nothrow retain section sentinel thread_local \
    unused used visibility warn_unused_result warning";

/// The sections whose contents run before or after `main`.
const STARTUP_SECTIONS: [&str; 5] = [".init", ".fini", ".preinit_array", ".ctors", ".dtors"];

/// What attributes are attached to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum AttributeTarget {
    /// A variable or a function, whose own alignment nothing can observe.
    Object,
    /// A type or a member.
    Layout,
}

pub(super) fn of<'t>(
    specifiers: &'t Specifiers,
    declarator: &'t Declarator,
) -> impl Iterator<Item = &'t Attribute> + Clone {
    specifiers.attributes.iter().chain(&declarator.attributes)
}

pub(super) fn check<'t>(
    attributes: impl IntoIterator<Item = &'t Attribute>,
    target: AttributeTarget,
) -> LowerResult<()> {
    let is_accepted = |name: &str| {
        MODELLED.split(' ').chain(IGNORED.split(' ')).any(|accepted| accepted == name)
            || (name == "aligned" && target == AttributeTarget::Object)
    };
    attributes
        .into_iter()
        .find(|attribute| !is_accepted(&attribute.text))
        .map_or(Ok(()), |found| Err(reject(found)))
}

/// Checks the attributes of a struct, a union or a member, and returns what they say of its alignment.
pub(super) fn get_packing<'t>(
    attributes: impl IntoIterator<Item = &'t Attribute>,
) -> LowerResult<Packing> {
    let mut packing = Packing::default();
    for attribute in attributes {
        match (&*attribute.text, &attribute.arguments[..]) {
            ("packed", _) => packing.is_packed = true,
            ("aligned", [argument])
                if let Some(bytes) = parse_decimal(argument)
                    && bytes.is_power_of_two()
                    && bytes <= MAX_ALIGNMENT_BYTES =>
            {
                packing.min_alignment = packing.min_alignment.max(Some(bytes as u64));
            }
            _ => check([attribute], AttributeTarget::Layout)?,
        }
    }
    Ok(packing)
}

/// The value of an attribute's argument, if it is a decimal constant.
fn parse_decimal(argument: &str) -> Option<usize> {
    Some(argument.trim_matches(['(', ')', ' ']))
        .filter(|digits| !digits.starts_with('0'))?
        .parse()
        .ok()
}

/// Returns the error for an attribute that changes code which never names its declaration: an
/// alias gives another object or function a second name, and a startup section runs implicitly.
pub(super) fn find_file_level_error<'t>(
    mut attributes: impl Iterator<Item = &'t Attribute>,
) -> Option<SharedDiagnostic> {
    let is_startup_section = |argument: &String| {
        STARTUP_SECTIONS.iter().any(|section| argument.trim_start_matches('"').starts_with(section))
    };
    let found = attributes.find(|attribute| match &*attribute.text {
        "alias" | "weakref" | "ifunc" => true,
        "section" => attribute.arguments.iter().any(is_startup_section),
        _ => false,
    });
    found.map(reject)
}

/// Returns the zero-based indices of the parameters of `signature` that a `nonnull` attribute names.
pub(super) fn get_nonnull_parameters(
    attribute: &Attribute,
    signature: &Signature,
) -> LowerResult<Vec<usize>> {
    let parse_index = |argument: &String| {
        parse_decimal(argument).and_then(|position| position.checked_sub(1)).ok_or_else(|| {
            unsupported_error(
                attribute.span,
                "an argument of `nonnull` that is not a positive decimal number",
            )
        })
    };
    let mut indices: Vec<_> = match &attribute.arguments[..] {
        [] => (0..signature.parameters.len()).collect(),
        arguments => arguments.iter().map(parse_index).collect::<LowerResult<_>>()?,
    };
    indices.retain(|&index| {
        signature
            .parameters
            .get(index)
            .is_some_and(|parameter| matches!(parameter.ty.kind, Kind::Pointer(_)))
    });
    Ok(indices)
}

fn reject(attribute: &Attribute) -> SharedDiagnostic {
    unsupported_error(attribute.span, &format!("the attribute `{}`", attribute.text))
}
