//! Whether a type of the old version is a type of the new one: the same fields at the same offsets,
//! all the way down and through pointers. Tags do not matter.

use std::collections::BTreeSet;

use lockstep_ir::{Program, Sides, StructId, Type};

pub(super) struct SameTypes<'p> {
    programs: Sides<&'p Program>,
    /// The pairs of structs that are known to be the same.
    proved: BTreeSet<(StructId, StructId)>,
}

impl<'p> SameTypes<'p> {
    pub(super) fn new(programs: Sides<&'p Program>) -> Self {
        Self { programs, proved: BTreeSet::new() }
    }

    /// Structs may point at themselves, so a pair is taken to be the same while it is being checked.
    pub(super) fn check(&mut self, old: &'p Type, new: &'p Type) -> bool {
        let (mut pending, mut assumed) = (Vec::new(), BTreeSet::new());
        let mut next = Some((old, new));
        while let Some(pair) = next {
            match pair {
                (Type::Pointer(a), Type::Pointer(b)) => pending.push((&**a, &**b)),
                (Type::Array(a, n), Type::Array(b, m)) if n == m => pending.push((a, b)),
                (&Type::Struct(a), &Type::Struct(b))
                    if self.proved.contains(&(a, b)) || !assumed.insert((a, b)) => {}
                (&Type::Struct(a), &Type::Struct(b)) => {
                    let (a, b) = (&self.programs.old.structs[a], &self.programs.new.structs[b]);
                    let fields = a.fields.iter().zip(&b.fields);
                    if (a.size, a.fields.len()) != (b.size, b.fields.len())
                        || fields.clone().any(|(a, b)| a.name != b.name || a.offset != b.offset)
                    {
                        return false;
                    }
                    pending.extend(fields.map(|(a, b)| (&a.ty, &b.ty)));
                }
                (a, b) if a != b => return false,
                _ => {}
            }
            next = pending.pop();
        }
        self.proved.extend(assumed);
        true
    }

    pub(super) fn check_optional(&mut self, old: &'p Option<Type>, new: &'p Option<Type>) -> bool {
        match (old, new) {
            (Some(old), Some(new)) => self.check(old, new),
            _ => old.is_none() && new.is_none(),
        }
    }
}
