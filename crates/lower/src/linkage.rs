//! Which functions and globals other files can name (C17 6.2.2).

use std::collections::BTreeSet;

use lockstep_ir::{Global, Origin};
use lockstep_syntax::ast::{Declarator, Item, Specifiers, Storage};

use crate::unit::Unit;

/// Sets `is_exported`. A name has internal linkage if any declaration at file scope says `static`.
pub(crate) fn mark_exports(unit: &mut Unit<'_>) {
    let mut internal = BTreeSet::new();
    let mut note = |specifiers: &Specifiers, declarator: &Declarator| {
        if specifiers.storage == Some(Storage::Static) {
            internal.extend(declarator.name.as_ref().map(|name| name.text.clone()));
        }
    };
    for item in &unit.tree.items {
        match item {
            Item::Function(definition) => note(&definition.specifiers, &definition.declarator),
            Item::Declaration(declaration) => {
                for declared in &declaration.declarators {
                    note(&declaration.specifiers, &declared.declarator);
                }
            }
            Item::Invalid(_) | Item::StaticAssert(_) => {}
        }
    }
    for function in unit.program.functions.values_mut() {
        function.is_exported = matches!(function.origin, Origin::Source | Origin::Unreadable)
            && !internal.contains(&function.name);
    }
    for (id, global) in unit.program.globals.ids().zip(unit.program.globals.values_mut()) {
        global.is_exported = global.owner.is_none()
            && !global.name.starts_with(Global::LITERAL_PREFIX)
            && !internal.contains(&global.name)
            && !unit.library_globals.contains(&id);
    }
}
