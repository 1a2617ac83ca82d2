//! Cuts a pair's programs down to the functions that it is about.
//!
//! The engines keep tables over all functions of a program. Without this, a file of many entries
//! would cost the square of its size.

use std::collections::BTreeMap;
use std::rc::Rc;

use lockstep_ir::{
    AddressSource, Callee, FunctionId, Id, Op, Pair, Program, Side, Sides, footprint,
};

use crate::reachability::closure;

/// The same question about programs with fewer functions, which keep their order.
pub(super) fn narrowed(mut pair: Pair) -> Pair {
    let numbers = Sides::from_fn(|side| numbers(&pair, side));
    for side in Side::BOTH {
        let renumber = |id: &mut FunctionId| *id = numbers[side][id];
        let matched = pair.functions.iter_mut().filter_map(|matched| matched.ids[side].as_mut());
        matched.chain([&mut pair.entry[side]]).chain(&mut pair.assumption[side]).for_each(renumber);
        pair.programs[side] = Rc::new(with_only(&pair.programs[side], &numbers[side]));
    }
    pair
}

/// The new number of each function that is kept. A static local is named after its function.
fn numbers(pair: &Pair, side: Side) -> BTreeMap<FunctionId, FunctionId> {
    let program = &pair.programs[side];
    let matched = pair.functions.iter().filter_map(|matched| matched.ids[side]);
    let owners = program.globals.values().filter_map(|global| global.owner);
    let starts = matched.chain([pair.entry[side]]).chain(pair.assumption[side]).chain(owners);
    let retained = closure(starts, |id| footprint::callees(&program.functions[id]));
    retained.into_iter().enumerate().map(|(index, id)| (id, FunctionId::new(index))).collect()
}

fn with_only(program: &Program, numbers: &BTreeMap<FunctionId, FunctionId>) -> Program {
    let renumber_source = |source: &AddressSource| {
        Some(match *source {
            AddressSource::Local(function, id) => {
                AddressSource::Local(*numbers.get(&function)?, id)
            }
            AddressSource::Parameter(function, index) => {
                AddressSource::Parameter(*numbers.get(&function)?, index)
            }
            AddressSource::Global(_) | AddressSource::Literal(_) => *source,
        })
    };
    let mut narrow = Program {
        functions: numbers.keys().map(|&id| program.functions[id].clone()).collect(),
        globals: program.globals.clone(),
        externals: program.externals.clone(),
        literals: program.literals.clone(),
        structs: program.structs.clone(),
        unbounded: program.unbounded,
        may_exceed_max_offset: program.may_exceed_max_offset,
        addressed_functions: program.addressed_functions.clone(),
        writes_bit_fields: program.writes_bit_fields,
        stored_addresses: program.stored_addresses.iter().filter_map(renumber_source).collect(),
    };
    let blocks = narrow.functions.values_mut().flat_map(|function| function.blocks.values_mut());
    let callees = blocks.flat_map(|block| &mut block.instructions).filter_map(|instruction| {
        match &mut instruction.op {
            Op::Call { callee: Callee::Defined(id), .. } => Some(id),
            _ => None,
        }
    });
    let owners = narrow.globals.values_mut().filter_map(|global| global.owner.as_mut());
    callees.chain(owners).for_each(|id| *id = numbers[id]);
    narrow
}
