//! Accesses to memory, and when they fault.

use lockstep_ir::{Access, IntOp, Program, Scalar};

use crate::logic::{conjoin_lazily, require_of_targets, test_negation};
use crate::{Backend, Bounds, Operator, Predicate, ResolvedPointer};

pub(crate) fn load<'p, B: Backend<'p>>(
    backend: &mut B,
    ty: Scalar,
    pointer: B::Value,
) -> Result<B::Value, B::Stop> {
    let address = check_scalar_access(backend, ty, pointer, Access::Read)?;
    let (value, is_initialised) = backend.load_value(ty, &address)?;
    let is_uninitialised = backend.negate(is_initialised);
    backend.fault_if(is_uninitialised)?;
    Ok(value)
}

pub(crate) fn store<'p, B: Backend<'p>>(
    backend: &mut B,
    ty: Scalar,
    pointer: B::Value,
    value: B::Value,
) -> Result<(), B::Stop> {
    let address = check_scalar_access(backend, ty, pointer, Access::Write)?;
    backend.store_value(ty, &address, value)
}

pub(crate) fn copy<'p, B: Backend<'p>>(
    backend: &mut B,
    to: B::Value,
    from: B::Value,
    size: B::Value,
) -> Result<(), B::Stop> {
    if let Some(from) = check_access(backend, from, size, Access::Read)?
        && let Some(to) = check_access(backend, to, size, Access::Write)?
    {
        backend.copy_bytes(&to, &from, size);
    }
    Ok(())
}

pub(crate) fn fill<'p, B: Backend<'p>>(
    backend: &mut B,
    to: B::Value,
    byte: B::Value,
    size: B::Value,
) -> Result<(), B::Stop> {
    if let Some(to) = check_access(backend, to, size, Access::Write)? {
        backend.fill_bytes(&to, byte, size);
    }
    Ok(())
}

/// Faults unless `size` is zero, or that many bytes at `pointer` allow `access`. Returns the resolved
/// pointer unless `size` is zero on every run.
pub fn check_access<'p, B: Backend<'p>>(
    backend: &mut B,
    pointer: B::Value,
    size: B::Value,
    access: Access,
) -> Result<Option<ResolvedPointer<B>>, B::Stop> {
    let has_bytes = test_negation(backend, Predicate::IsZero, &[size])?;
    if backend.get_truth_value(has_bytes) == Some(false) {
        return Ok(None);
    }
    if backend.get_program().unbounded {
        let zero = backend.make_integer(0);
        let is_negative = backend.test_predicate(Predicate::Less, &[size, zero])?;
        backend.fault_if(is_negative)?;
    }
    resolve_checked(backend, pointer, size, access, has_bytes).map(Some)
}

fn check_scalar_access<'p, B: Backend<'p>>(
    backend: &mut B,
    ty: Scalar,
    pointer: B::Value,
    access: Access,
) -> Result<ResolvedPointer<B>, B::Stop> {
    let (size, has_bytes) = (backend.make_integer(ty.size()), backend.make_condition(true));
    resolve_checked(backend, pointer, size, access, has_bytes)
}

fn resolve_checked<'p, B: Backend<'p>>(
    backend: &mut B,
    pointer: B::Value,
    size: B::Value,
    access: Access,
    has_bytes: B::Condition,
) -> Result<ResolvedPointer<B>, B::Stop> {
    let address = backend.resolve_pointer(pointer)?;
    require_of_targets(backend, &address, has_bytes, |backend, object| {
        Ok(conjoin_lazily!(backend;
            backend.is_live(object, address.offset)?,
            test_bounds(backend, object, address.offset, size)?,
            backend.allows_access(object, access, size)?,
        ))
    })?;
    Ok(address)
}

/// Whether `size` bytes from `offset` lie in `object`.
fn test_bounds<'p, B: Backend<'p>>(
    backend: &mut B,
    object: B::Object,
    offset: B::Value,
    size: B::Value,
) -> Result<B::Condition, B::Stop> {
    let bounds = backend.get_bounds(object);
    Ok(conjoin_lazily!(backend;
        match bounds {
            Bounds::Any => backend.make_condition(true),
            Bounds::FromZero | Bounds::Size(_) => {
                let zero = backend.make_integer(0);
                backend.test_predicate(Predicate::AtMost, &[zero, offset])?
            }
        },
        match bounds {
            Bounds::Size(limit) => {
                let end = backend.apply_operator(Operator::Arithmetic(IntOp::Add), &[offset, size]);
                backend.test_predicate(Predicate::AtMost, &[end, limit])?
            }
            // Only the start of a block is checked, as for a loop that walks over it.
            _ if backend.get_program().may_exceed_max_offset => {
                let limit = backend.make_integer(Program::MAX_OFFSET_BYTES);
                backend.test_predicate(Predicate::AtMost, &[offset, limit])?
            }
            _ => backend.make_condition(true),
        },
    ))
}
