//! Statements that lay a value out in one version's memory, by offset: C has no name for some types.

use std::collections::BTreeMap;

use lockstep_interpreter::names::{self, AccessSyntax};
use lockstep_ir::{Datum, Extent, IntType, Program, Side, Type};

use super::functions::format_function_symbol;
use super::types::{Types, format_type};

/// Where a value goes.
#[derive(Clone)]
pub(super) struct Lvalue {
    /// A pointer, in C.
    pub(super) base: String,
    pub(super) offset: i64,
    /// What the user calls it.
    pub(super) name: String,
}

/// A pointer that is set once its target exists.
pub(super) struct Alias {
    pub(super) pointer: String,
    pub(super) target: String,
    pub(super) bytes: i64,
}

/// The statements of one block.
pub(super) struct InputWriter<'a, 'p> {
    pub(super) types: &'a mut Types<'p>,
    pub(super) text: String,
    pub(super) aliases: Vec<Alias>,
    /// The name of each object that was made, and its variable.
    pub(super) objects: Vec<(String, String)>,
    /// Whether the memory may hold something other than zeros.
    pub(super) is_overwriting: bool,
    program: &'a Program,
    side: Side,
}

impl<'a, 'p> InputWriter<'a, 'p> {
    pub(super) fn new(program: &'a Program, side: Side, types: &'a mut Types<'p>) -> Self {
        Self {
            types,
            text: String::new(),
            aliases: Vec::new(),
            objects: Vec::new(),
            is_overwriting: false,
            program,
            side,
        }
    }

    pub(super) fn line(&mut self, statement: &str) {
        self.text += &format!("        {statement}\n");
    }

    /// Writes the parts that a value lists.
    pub(super) fn write(&mut self, lvalue: &Lvalue, datum: &Datum, ty: &Type) {
        match (datum, ty) {
            (Datum::Zero, Type::Array(..) | Type::Struct(_)) if self.is_overwriting => {
                let (Lvalue { base, offset, name }, size) = (lvalue, self.size(ty));
                self.line(&format!("memset((char *){base} + {offset}, 0, {size}); // {name}"));
            }
            (Datum::Zero, _) if !self.is_overwriting => {}
            (_, Type::Opaque) => {}
            (Datum::Elements(cells), Type::Array(element, _)) => {
                self.write_cells(lvalue, cells, element, AccessSyntax::Indexed);
            }
            (Datum::Fields(given), Type::Struct(id)) => {
                for field in self.program.structs[*id].list_input_fields() {
                    let Some(datum) = given.get(&field.name) else { continue };
                    let name = names::field(&lvalue.name, &field.name);
                    self.write(&lvalue.moved(field.offset as i64, name), datum, &field.ty);
                }
            }
            _ => {
                let Lvalue { base, offset, name } = lvalue;
                let cell = format!("AT({}, {base}, {offset})", format_type(ty));
                let value = self.scalar(&cell, name, datum, ty, Extent::Unknown);
                self.line(&format!("{cell} = {value}; // {name}"));
            }
        }
    }

    pub(super) fn write_cells(
        &mut self,
        lvalue: &Lvalue,
        cells: &BTreeMap<i64, Datum>,
        element: &Type,
        access_syntax: AccessSyntax,
    ) {
        for (&index, cell) in cells {
            let name = access_syntax.element(&lvalue.name, index);
            self.write(
                &lvalue.moved(index.saturating_mul(self.size(element)), name),
                cell,
                element,
            );
        }
    }

    /// The expression for a scalar that is to be stored in `cell`, after any statements that it needs.
    pub(super) fn scalar(
        &mut self,
        cell: &str,
        name: &str,
        datum: &Datum,
        ty: &Type,
        extent: Extent,
    ) -> String {
        match (datum, ty) {
            (Datum::Elements(cells), Type::Pointer(target)) => {
                self.object(name, cells, target, extent)
            }
            (Datum::Zero, Type::Pointer(target)) if extent != Extent::Unknown => {
                self.object(name, &BTreeMap::new(), target, extent)
            }
            (Datum::Alias { target, offset }, Type::Pointer(element)) => {
                let bytes = offset.saturating_mul(self.size(readable(element)));
                self.aliases.push(Alias { pointer: cell.into(), target: target.clone(), bytes });
                "0".into()
            }
            (Datum::Int(address), Type::Int(IntType::FUNCTION_ADDRESS))
                if let Ok(address @ 1..) = u64::try_from(address) =>
            {
                self.types.function_addresses.insert((self.side, address));
                format!("(unsigned long){}", format_function_symbol(self.side, address))
            }
            (Datum::Int(integer), _) => match i64::try_from(integer) {
                Ok(i64::MIN) => "LONG_MIN".into(),
                Ok(number) => number.to_string(),
                Err(_) if u64::try_from(integer).is_ok() => format!("{integer}UL"),
                Err(_) => {
                    let bits = i128::try_from(integer).map_or_else(
                        |_| u128::try_from(integer).unwrap_or_default(),
                        i128::cast_unsigned,
                    );
                    format!("((unsigned __int128){}UL << 64 | {}UL)", bits >> 64, bits as u64)
                }
            },
            (Datum::Float(number), _) => {
                format!("{number:?}").replace("inf", "INFINITY").replace("NaN", "NAN")
            }
            _ => "0".into(),
        }
    }

    fn object(
        &mut self,
        name: &str,
        cells: &BTreeMap<i64, Datum>,
        target: &Type,
        extent: Extent,
    ) -> String {
        let (element, variable) = (readable(target), format!("object_{}", self.objects.len() + 1));
        let count = match extent {
            Extent::Unknown => "NO_START_OR_END".into(),
            Extent::Unbounded => "NO_END".into(),
            Extent::Elements(count) => count.to_string(),
            Extent::Reference => "1".into(),
        };
        let ty = self.types.number(self.side, element);
        self.line(&format!("char *{variable} = create_object(\"{name}\", {ty}, {count});"));
        self.objects.push((name.into(), variable.clone()));
        let lvalue = Lvalue { base: variable.clone(), offset: 0, name: name.into() };
        self.write_cells(&lvalue, cells, element, AccessSyntax::of(extent, cells.keys().copied()));
        variable
    }

    /// The size of a type, or 0 if it has none.
    pub(super) fn size(&self, ty: &Type) -> i64 {
        ty.size(&self.program.structs).unwrap_or(0) as i64
    }
}

impl Lvalue {
    pub(super) fn moved(&self, bytes: i64, name: String) -> Self {
        Self { base: self.base.clone(), offset: self.offset.saturating_add(bytes), name }
    }
}

/// The elements behind a pointer: bytes, if it has no other.
fn readable(target: &Type) -> &Type {
    match target {
        Type::Opaque => const { &Type::Int(IntType { bits: 8, signed: false }) },
        _ => target,
    }
}
