//! The storage of globals and literals, and what it holds at the start.

use std::borrow::Borrow;
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use dashu_int::IBig;
use lockstep_ir::{
    Binding, Expr, Function, GlobalId, InitialCell, IntType, Object, Op, Pair, Program, Scalar,
    Side, Sides, Type,
};
use lockstep_solver::{Interval, Sort, Term};

use super::{Constant, GlobalKind, ProgramInfo, Storage, VariableGlobal};
use crate::ids::ConstantId;
use crate::memory::cells::Content;
use crate::memory::layout::{Layout, Length};
use crate::theory::Theory;

/// An initialiser with more cells than this is a [table](Theory::make_table). With fewer, a read at an
/// unknown index is an exact choice among all of them.
const MAX_STORED_CELL_COUNT: usize = 4096;

impl ProgramInfo {
    pub(super) fn assign_global_storage(&mut self, pair: &Pair) {
        let mut groups: Vec<_> = pair.shared_globals.iter().map(|ids| ids.map(Some)).collect();
        for side in Side::BOTH {
            let shared: BTreeSet<_> = pair.shared_globals.iter().map(|ids| ids[side]).collect();
            let footprints = self.versions[side].footprints.values();
            let reached: BTreeSet<_> =
                footprints.flat_map(|footprint| &footprint.globals).copied().collect();
            let own = reached.difference(&shared);
            groups.extend(own.map(|&id| Sides::from_fn(|owner| (owner == side).then_some(id))));
        }
        let copied_into = Sides::from_fn(|side| find_copy_targets(&pair.programs[side]));
        for ids in groups {
            let members = || Side::BOTH.into_iter().filter_map(|side| Some((side, ids[side]?)));
            let get_cells = |side: Side, id| {
                pair.programs[side].globals[id].initial.as_deref().unwrap_or_default()
            };
            let varies = members().any(|(side, id)| {
                pair.programs[side].globals[id].written
                    || pair.input_at(side, Binding::Global(id)).is_some()
            });
            let holds_address = members()
                .flat_map(|(side, id)| get_cells(side, id))
                .any(|cell| matches!(cell.value.base_object(), Some(Object::Global(_))));
            let key = (varies || holds_address).then(|| {
                self.globals.push(VariableGlobal {
                    kind: if varies { GlobalKind::Variable } else { GlobalKind::AddressTable },
                    ids,
                    layout: None,
                    name: None,
                    is_shared: false,
                    may_be_unset: members().any(|(side, id)| copied_into[side].contains(&id)),
                })
            });
            let mut counterpart = None;
            for (side, id) in members() {
                let storage = key.map(Storage::Variable).unwrap_or_else(|| {
                    let layout = Rc::new(
                        Layout::of_global(&pair.programs[side], id)
                            .limit_scalar_cells(self.max_scalar_cells),
                    );
                    let constant =
                        Constant { layout, cells: get_cells(side, id).to_vec(), side, text: None };
                    let equal = counterpart
                        .filter(|&other| are_equal(pair, &self.constants[other], &constant));
                    Storage::Constant(
                        *counterpart.insert(equal.unwrap_or_else(|| self.constants.push(constant))),
                    )
                });
                self.versions[side].storage_by_global.insert(id, storage);
            }
        }
    }

    pub(super) fn assign_literal_storage(&mut self, pair: &Pair) {
        let mut by_text = BTreeMap::new();
        for side in Side::BOTH {
            let program = &pair.programs[side];
            for (id, text) in program.literals.iter() {
                let constant = by_text
                    .entry(text)
                    .or_insert_with(|| self.constants.push(make_literal(program, side, text)));
                self.versions[side].literals.insert(id, *constant);
            }
        }
    }

    /// The parts of an object of the version `side` that holds the initialiser `cells`.
    pub(crate) fn make_initial_parts(
        &self,
        theory: &mut Theory,
        side: Side,
        layout: &Layout,
        cells: impl ExactSizeIterator<Item = impl Borrow<InitialCell>>,
    ) -> Vec<Term> {
        let mut parts = theory.blank(layout, Term::TRUE);
        let is_table = cells.len() > MAX_STORED_CELL_COUNT && layout.few().is_none();
        let mut tables = vec![Vec::new(); if is_table { layout.leaves.len() } else { 0 }];
        let mut stores = Vec::new();
        for cell in cells {
            let cell = cell.borrow();
            let constant = match &cell.value {
                Expr::Int(value) => Some(value.clone()),
                Expr::Float(_, bits) => Some((*bits).into()),
                Expr::Null => Some(IBig::ZERO),
                _ => self.encode_address(side, layout, cell),
            };
            let leaf = layout.find_leaf_index(cell.offset).filter(|&leaf| {
                is_table && constant.is_some() && layout.leaves[leaf].ty == cell.ty
            });
            let value = match constant {
                Some(value) => theory.terms.int(value),
                None => theory.terms.variable("address", Sort::Int, Interval::ALL),
            };
            match leaf {
                Some(leaf) => tables[leaf].push((cell.offset / layout.stride, value)),
                None if is_table => stores.push((cell.offset, cell.ty, value)),
                None => store_cell(theory, layout, &mut parts, (cell.offset, cell.ty, value)),
            }
        }
        for (leaf, elements) in tables.into_iter().enumerate() {
            parts[layout.part(0, leaf)] = theory.make_table(elements);
        }
        stores.into_iter().for_each(|cell| store_cell(theory, layout, &mut parts, cell));
        parts
    }

    /// The parts of the constant object `id`.
    pub(crate) fn make_constant_parts(&self, theory: &mut Theory, id: ConstantId) -> Vec<Term> {
        let Constant { layout, cells, side, text } = &self.constants[id];
        let Some(text) = text else {
            return self.make_initial_parts(theory, *side, layout, cells.iter());
        };
        let cells = text.iter().enumerate().map(|(offset, &byte)| InitialCell {
            offset: offset as u64,
            ty: Scalar::Int(IntType::CHAR),
            value: Expr::Int((byte as i8).into()),
        });
        self.make_initial_parts(theory, *side, layout, cells)
    }

    /// The code of the address in `cell`.
    pub(super) fn encode_address(
        &self,
        side: Side,
        layout: &Layout,
        cell: &InitialCell,
    ) -> Option<IBig> {
        let encoding = self.encodings.get(layout.find_leaf(cell.offset)?.pointee.as_ref()?)?;
        let selector =
            encoding.find_selector(self.get_storage(side, cell.value.base_object()?)?)?;
        let (offset, unit) = (get_offset(&cell.value)?, IBig::from(encoding.get_unit(selector)));
        (&offset % &unit).is_zero().then(|| offset / unit * encoding.count_selectors() + selector)
    }
}

fn store_cell(
    theory: &mut Theory,
    layout: &Layout,
    parts: &mut [Term],
    (offset, ty, value): (u64, Scalar, Term),
) {
    let offset = theory.terms.int(offset);
    for candidate in theory.candidates(layout, ty, offset, false) {
        theory.write_cell(layout, parts, &candidate, Content::from_value(value));
    }
}

/// The offset of the constant `address` in its object.
fn get_offset(address: &Expr) -> Option<IBig> {
    match address {
        Expr::Offset(base, distance) if let Expr::Int(distance) = &**distance => {
            Some(get_offset(base)? + distance)
        }
        Expr::Address(_) => Some(IBig::ZERO),
        _ => None,
    }
}

fn are_equal(pair: &Pair, a: &Constant, b: &Constant) -> bool {
    let have_same_value = |own: &Expr, other: &Expr| match (own.base_object(), other.base_object())
    {
        (Some(Object::Literal(first)), Some(Object::Literal(second))) => {
            pair.programs[a.side].literals[first] == pair.programs[b.side].literals[second]
                && get_offset(own) == get_offset(other)
        }
        _ => own == other,
    };
    a.layout == b.layout
        && a.cells.len() == b.cells.len()
        && a.cells.iter().zip(&b.cells).all(|(own, other)| {
            (own.offset, own.ty) == (other.offset, other.ty)
                && have_same_value(&own.value, &other.value)
        })
}

fn make_literal(program: &Program, side: Side, text: &[u8]) -> Constant {
    let ty = Type::Array(Box::new(Type::Int(IntType::CHAR)), Some(text.len() as u64));
    let layout = Layout { read_only: true, ..Layout::of_variable(program, &ty, Length::NoEnd) };
    Constant { layout: Rc::new(layout), cells: Vec::new(), side, text: Some(text.to_vec()) }
}

/// The globals that a copy can write.
fn find_copy_targets(program: &Program) -> BTreeSet<GlobalId> {
    let (mut targets, mut is_indirect) = (BTreeSet::new(), false);
    for instruction in program.functions.values().flat_map(Function::instructions) {
        if let Op::Copy { to, .. } = &instruction.op {
            match to.base_object() {
                Some(Object::Global(id)) => targets.extend([id]),
                Some(_) => {}
                None => is_indirect = true,
            }
        }
    }
    targets.extend(
        program
            .globals
            .iter()
            .filter(|(_, global)| is_indirect && global.escapes)
            .map(|(id, _)| id),
    );
    targets
}
