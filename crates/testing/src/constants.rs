//! The numbers and strings that the two versions mention.

use std::collections::BTreeSet;

use lockstep_ir::{Expr, Object, Pair, Side, Sides};

/// The constants of the code that the entries reach. Those that only one version has are listed
/// several times, since the change is probably about them.
pub(crate) struct Constants {
    pub(crate) integers: Vec<i128>,
    pub(crate) floats: Vec<f64>,
    pub(crate) strings: Vec<Vec<u8>>,
}

#[derive(Default)]
struct Mentions {
    integers: BTreeSet<i128>,
    float_bits: BTreeSet<u64>,
    strings: BTreeSet<Vec<u8>>,
}

impl Constants {
    pub(crate) fn from_pair(pair: &Pair) -> Self {
        let Sides { old, new } = Sides::from_fn(|side| mentions(pair, side));
        Self {
            integers: weighted(&old.integers, &new.integers),
            floats: weighted(&old.float_bits, &new.float_bits)
                .into_iter()
                .map(f64::from_bits)
                .collect(),
            strings: weighted(&old.strings, &new.strings),
        }
    }
}

fn mentions(pair: &Pair, side: Side) -> Mentions {
    let program = &pair.programs[side];
    let functions = pair.functions.iter().filter_map(|matched| matched.ids[side]);
    let code =
        functions.chain(pair.assumption[side]).flat_map(|id| program.functions[id].expressions());
    let initialisers = program.globals.values().flat_map(|global| global.initial.iter().flatten());
    let mut found = Mentions::default();
    for expression in code.chain(initialisers.take(256).map(|cell| &cell.value)) {
        expression.walk(&mut |node| match node {
            Expr::Int(integer)
                if u64::try_from(integer)
                    .is_ok_and(|address| program.get_addressed_function(address).is_some()) => {}
            Expr::Int(integer) => {
                found.integers.extend(
                    i128::try_from(integer).ok().filter(|value| value.unsigned_abs() < 1 << 100),
                );
            }
            Expr::Float(_, bits) if f64::from_bits(*bits).is_finite() => {
                found.float_bits.insert(*bits);
            }
            Expr::Address(Object::Literal(id)) => {
                let text = program.literals[*id].iter().take_while(|&&byte| byte != 0);
                found.strings.insert(text.take(64).copied().collect());
            }
            _ => {}
        });
    }
    found
}

fn weighted<T: Ord + Clone>(old: &BTreeSet<T>, new: &BTreeSet<T>) -> Vec<T> {
    let changed = || old.symmetric_difference(new);
    old.union(new).chain(changed()).chain(changed()).cloned().collect()
}
