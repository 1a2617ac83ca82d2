//! `free` and `realloc`, as glibc defines them when no allocation fails.

use lockstep_ir::VariableId;

use crate::logic::{conjoin_lazily, require_of_targets};
use crate::{Memory, Predicate, ResolvedPointer};

pub(crate) fn free<B: Memory>(backend: &mut B, pointer: B::Value) -> Result<B::Value, B::Stop> {
    release_unless_null(backend, pointer, |backend, _| Ok(backend.make_null()))
}

/// A `size` of zero frees the object and returns null.
pub(crate) fn reallocate<B: Memory>(
    backend: &mut B,
    pointer: B::Value,
    size: B::Value,
    result: Option<VariableId>,
) -> Result<B::Value, B::Stop> {
    release_unless_null(backend, pointer, |backend, source| {
        let returns_null = conjoin_lazily!(backend;
            backend.make_condition(source.is_some()),
            backend.test_predicate(Predicate::IsZero, &[size])?,
        );
        backend.branch_on(
            returns_null,
            |backend| Ok(backend.make_null()),
            |backend| backend.allocate_object(size, source, result),
        )
    })
}

/// Frees the object of `pointer`, and returns what `compute_result` made of it while it was live.
/// Faults unless `pointer` is null or the start of a live heap object.
fn release_unless_null<B: Memory>(
    backend: &mut B,
    pointer: B::Value,
    compute_result: impl Fn(&mut B, Option<&ResolvedPointer<B>>) -> Result<B::Value, B::Stop>,
) -> Result<B::Value, B::Stop> {
    let null = backend.make_null();
    let is_null = backend.test_predicate(Predicate::SamePointer, &[pointer, null])?;
    backend.branch_on(
        is_null,
        |backend| compute_result(backend, None),
        |backend| {
            let (address, always) =
                (backend.resolve_pointer(pointer)?, backend.make_condition(true));
            require_of_targets(backend, &address, always, |backend, object| {
                Ok(conjoin_lazily!(backend;
                    backend.is_live(object, address.offset)?,
                    backend.is_allocation(object, address.offset)?,
                ))
            })?;
            let result = compute_result(backend, Some(&address))?;
            backend.release_object(&address);
            Ok(result)
        },
    )
}
