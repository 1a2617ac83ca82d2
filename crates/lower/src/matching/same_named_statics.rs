//! Which static locals correspond, when a function has several of one name.
//!
//! Their order says nothing once blocks may have moved, and a wrong pair makes a harmless edit
//! differ. One that is left without a counterpart starts from its initialiser and is not compared, so
//! all that is said of it is true: it belongs to the `state` question.

use std::collections::BTreeMap;

use lockstep_ir::{GlobalId, Side, Sides};
use lockstep_syntax::ast::Item;
use lockstep_syntax::{Span, tokens};

use super::{Texts, Units};

/// The pairs among the globals of one name and owner, which are given in the order of the text.
pub(super) fn pairs(
    units: &Units<'_>,
    texts: Texts<'_>,
    mut group: Sides<Vec<GlobalId>>,
) -> Vec<Sides<GlobalId>> {
    let spelling = |side: Side, span: Span| -> Vec<String> {
        let text = texts.sources[side].get(span.start as usize..span.end as usize);
        tokens(text.unwrap_or_default()).into_iter().map(|token| token.text).collect()
    };
    let definition = |side: Side| {
        let unit = &units[side];
        let owner = unit.program.globals[*group[side].first()?].owner?;
        let Item::Function(function) = unit.tree.items.get(unit.functions[owner].item)? else {
            return None;
        };
        Some(spelling(side, function.span))
    };
    let is_unambiguous = group.old.len().max(group.new.len()) == 1
        || group.old.len() == group.new.len() && definition(Side::Old) == definition(Side::New);
    if is_unambiguous {
        return group.old.into_iter().zip(group.new).map(|(old, new)| Sides { old, new }).collect();
    }

    let mut by_scope = BTreeMap::<_, Sides<Vec<_>>>::new();
    for side in Side::BOTH {
        for &id in &group[side] {
            by_scope.entry(spelling(side, units[side].globals[id].scope)).or_default()[side]
                .push(id);
        }
    }
    let mut pairs: Vec<_> = by_scope.values().filter_map(only).collect();
    for side in Side::BOTH {
        group[side].retain(|&id| pairs.iter().all(|ids| ids[side] != id));
    }
    pairs.extend(only(&group));
    pairs
}

fn only(group: &Sides<Vec<GlobalId>>) -> Option<Sides<GlobalId>> {
    let (&[old], &[new]) = (&group.old[..], &group.new[..]) else { return None };
    Some(Sides { old, new })
}
