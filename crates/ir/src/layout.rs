//! Whether equal bytes mean equal values in both versions.

use crate::{Program, Sides, Type};

/// Whether the same bytes are the same value under both types.
pub fn have_same_layout(programs: Sides<&Program>, types: Sides<&Type>) -> bool {
    let (mut pending, mut seen) = (vec![(types.old, types.new)], Vec::new());
    while let Some(pair) = pending.pop() {
        match pair {
            (Type::Pointer(old), Type::Pointer(new)) => pending.push((old, new)),
            (Type::Array(old, n), Type::Array(new, m)) if n == m => pending.push((old, new)),
            (Type::Struct(old), Type::Struct(new)) if seen.contains(&(old, new)) => {}
            (Type::Struct(old), Type::Struct(new)) => {
                seen.push((old, new));
                let (old, new) = (&programs.old.structs[*old], &programs.new.structs[*new]);
                let fields = || old.fields.iter().zip(&new.fields);
                if (old.size, old.fields.len()) != (new.size, new.fields.len())
                    || fields().any(|(old, new)| (&old.name, old.offset) != (&new.name, new.offset))
                {
                    return false;
                }
                pending.extend(fields().map(|(old, new)| (&old.ty, &new.ty)));
            }
            (old, new) if old != new => return false,
            _ => {}
        }
    }
    true
}
