//! Names and declarations in C for one version's objects.

use std::collections::{BTreeMap, BTreeSet};

use lockstep_ir::{
    FunctionId, Global, GlobalId, Pair, Program, Scalar, Side, Table, Type, footprint,
};

use super::declare;
use super::expression::Scope;

/// The identifiers that are taken. Each ends in `_old` or `_new`, and no name of the printer's does.
#[derive(Clone, Default)]
pub(super) struct Names {
    taken: BTreeSet<String>,
    /// How many names have been tried for each stem.
    tried: BTreeMap<(String, Side), usize>,
}

impl Names {
    pub(super) fn fresh(&mut self, stem: &str, side: Side) -> String {
        let tried = self.tried.entry((stem.to_owned(), side)).or_default();
        loop {
            *tried += 1;
            let number = if *tried == 1 { String::new() } else { tried.to_string() };
            let name = format!("{stem}{number}_{}", side.name());
            if self.taken.insert(name.clone()) {
                return name;
            }
        }
    }
}

/// One version's globals and recursive functions.
pub(super) struct Storage<'p> {
    pub(super) side: Side,
    pub(super) program: &'p Program,
    pub(super) globals: Table<GlobalId, String>,
    pub(super) functions: BTreeMap<FunctionId, String>,
    reached: BTreeSet<GlobalId>,
    entry: FunctionId,
}

impl<'p> Storage<'p> {
    pub(super) fn new(
        pair: &'p Pair,
        side: Side,
        recursive: &BTreeSet<FunctionId>,
        names: &mut Names,
    ) -> Self {
        let (program, entry) = (&*pair.programs[side], pair.entry[side]);
        let globals = program.globals.map(|global| names.fresh(&global.name, side));
        let functions = recursive
            .iter()
            .map(|&id| (id, names.fresh(&program.functions[id].name, side)))
            .collect();
        let reached = footprint::of_functions(program)[entry].globals.clone();
        Self { side, program, globals, functions, reached, entry }
    }

    /// The globals that the entry reaches. One whose address is in an initialiser is declared first.
    pub(super) fn definitions(&self) -> String {
        let scope = Scope::new(self, &self.program.functions[self.entry], &mut Names::default());
        let (mut declarations, mut definitions) = (String::new(), String::new());
        for &id in &self.reached {
            let (global, name) = (&self.program.globals[id], &self.globals[id]);
            let cells = global.initial.as_deref().unwrap_or_default();
            let (declaration, designators) = match self.elements(&global.ty) {
                _ if global.ty.size(&self.program.structs).is_none() => {
                    (format!("extern char {name}[]"), Vec::new())
                }
                Some((ty, _)) => {
                    let index = |offset| {
                        if global.ty.scalar().is_some() {
                            String::new()
                        } else {
                            format!("[{}] = ", offset / ty.size())
                        }
                    };
                    (
                        self.declare_object(&global.ty, name),
                        cells.iter().map(|cell| index(cell.offset)).collect(),
                    )
                }
                None => {
                    declarations += &format!("struct {name} {{ {} }};\n", self.fields(global));
                    (
                        format!("_Alignas(8) struct {name} {name}"),
                        cells.iter().map(|cell| format!(".at{} = ", cell.offset)).collect(),
                    )
                }
            };
            let values: Vec<_> = cells
                .iter()
                .zip(designators)
                .map(|(cell, designator): (_, String)| designator + &scope.text(&cell.value))
                .collect();
            if global.escapes || values.is_empty() {
                declarations += &format!("{declaration};\n");
            }
            match &values[..] {
                [] => {}
                [value] if global.ty.scalar().is_some() => {
                    definitions += &format!("{declaration} = {value};\n")
                }
                _ => definitions += &format!("{declaration} = {{ {} }};\n", values.join(", ")),
            }
        }
        declarations + &definitions
    }

    /// A scalar, a row of scalars, or else bytes. A variable-length array is a pointer to its bytes.
    pub(super) fn declare_object(&self, ty: &Type, name: &str) -> String {
        match (ty.scalar(), self.elements(ty), ty.size(&self.program.structs)) {
            (Some(scalar), ..) => declare(scalar, name),
            (_, Some((scalar, count)), _) => declare(scalar, &format!("{name}[{count}]")),
            (_, _, Some(size)) => format!("_Alignas(8) char {name}[{size}]"),
            _ => format!("char *{name}"),
        }
    }

    /// The type and the number of an object's scalars, if it is one or an array of them.
    fn elements(&self, ty: &Type) -> Option<(Scalar, u64)> {
        let mut element = ty;
        while let Type::Array(inner, _) = element {
            element = inner;
        }
        let scalar = element.scalar()?;
        Some((scalar, ty.size(&self.program.structs)? / scalar.size()))
    }

    /// A field for each cell of an initialiser, and bytes between them.
    fn fields(&self, global: &Global) -> String {
        let (mut fields, mut end) = (Vec::new(), 0);
        let gap =
            |from: u64, to: u64| (from < to).then(|| format!("char at{from}[{}];", to - from));
        for cell in global.initial.iter().flatten() {
            fields.extend(gap(end, cell.offset));
            fields.push(declare(cell.ty, &format!("at{};", cell.offset)));
            end = cell.offset + cell.ty.size();
        }
        fields.extend(gap(end, global.ty.size(&self.program.structs).unwrap_or(0)));
        fields.join(" ")
    }
}
