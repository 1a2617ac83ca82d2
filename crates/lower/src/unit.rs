//! One version: its IR so far, and what else is known of it in C's terms.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

use lockstep_budget::Budget;
use lockstep_ir::{
    AddressedFunction, Expr, ExternalId, Function, FunctionId, Global, GlobalId, LiteralId,
    Liveness, Location, Object, Origin, Program, StructId, Table,
};
use lockstep_report::IntegerModel;
use lockstep_syntax::ast::TranslationUnit;
use lockstep_syntax::{Diagnostic, LineIndex, Span};
use rustc_hash::FxHashMap;

use crate::context::{LibraryUsage, PairContext};
use crate::diagnostic::{SharedDiagnostic, locate};
use crate::exposure::{self, Exposure};
use crate::liveness;
use crate::order::Accesses;
use crate::term::Term;
use crate::translate::{FunctionPointers, InputState, Scope};
use crate::types::{Records, Signature, Type};

pub(crate) struct Unit<'a> {
    pub(crate) model: IntegerModel,
    pub(crate) budget: Budget<'a>,
    /// The external functions that the user says are `pure`.
    pub(crate) pure: &'a [String],
    /// The undeclared names that stand for unknown `int` constants.
    pub(crate) inferred_constants: &'a [String],
    pub(crate) input: InputState,
    pub(crate) context: PairContext,
    pub(crate) usage: LibraryUsage,
    pub(crate) function_pointers: FunctionPointers,
    /// The incomplete struct that a `va_list` points at, once that type has been named.
    pub(crate) argument_list_tag: Option<StructId>,
    /// The functions whose address other code may get, once it is [finished](Self::finish).
    pub(crate) escaping_functions: BTreeSet<FunctionId>,
    pub(crate) tree: &'a TranslationUnit,
    pub(crate) lines: &'a LineIndex,
    pub(crate) program: Program,
    pub(crate) records: Records,
    /// The number of `records` that are declared at file scope, which come first.
    pub(crate) file_record_count: usize,
    /// For each incomplete struct, the structs that a pointer to it is converted to a pointer to.
    pub(crate) handle_conversions: BTreeMap<StructId, BTreeSet<StructId>>,
    pub(crate) file_scope: Scope,
    /// Parallel to the program's.
    pub(crate) functions: Table<FunctionId, FunctionFacts>,
    /// Parallel to the program's.
    pub(crate) globals: Table<GlobalId, GlobalFacts>,
    /// The functions that the user's text defines.
    pub(crate) defined: FxHashMap<String, FunctionId>,
    pub(crate) externals: FxHashMap<String, ExternalId>,
    pub(crate) library: FxHashMap<&'static str, FunctionId>,
    /// The library's own globals: `errno` and `stdin`.
    pub(crate) library_globals: Vec<GlobalId>,
    /// The names that appear in text that could not be lowered.
    pub(crate) obscured: Vec<String>,
    /// Where the addresses of its globals go, once it is [finished](Self::finish).
    pub(crate) exposure: Exposure,
    /// What holds of the whole file, whatever the entry is. An error here ends the check.
    pub(crate) diagnostics: Vec<Diagnostic>,
    literals: FxHashMap<Vec<u8>, LiteralId>,
}

#[derive(Default)]
pub(crate) struct FunctionFacts {
    /// Its name in its definition.
    pub(crate) span: Span,
    /// The position of its definition among the file's items.
    pub(crate) item: usize,
    /// Known for every function that has no problem.
    pub(crate) signature: Option<Rc<Signature>>,
    /// Why it is unreadable.
    pub(crate) diagnostic: Option<SharedDiagnostic>,
    /// The functions of the file that its text calls, dead code included.
    pub(crate) calls: Vec<FunctionId>,
    pub(crate) warnings: Vec<Diagnostic>,
    pub(crate) accesses: Accesses,
    /// The indices of its `restrict` parameters.
    pub(crate) restrict_parameters: Vec<usize>,
}

pub(crate) struct GlobalFacts {
    pub(crate) ty: Type,
    /// Its name in its first declaration.
    pub(crate) span: Span,
    /// For a static local, the text from its name to the end of its block.
    pub(crate) scope: Span,
    pub(crate) has_initializer: bool,
    /// The value of a `const` scalar with an initialiser, which stands for every read of it.
    pub(crate) constant: Option<Term>,
    /// Why its initial value is not known.
    pub(crate) diagnostic: Option<SharedDiagnostic>,
}

impl<'a> Unit<'a> {
    pub(crate) fn new(
        tree: &'a TranslationUnit,
        lines: &'a LineIndex,
        request: &crate::Request<'a>,
        input: InputState,
        context: &PairContext,
    ) -> Self {
        let unbounded = request.ints == IntegerModel::Ideal;
        let addressed_functions = context
            .addressed_functions
            .iter()
            .map(|(name, &is_private)| AddressedFunction { name: name.clone(), is_private });
        Self {
            model: request.ints,
            budget: request.budget.cloned().unwrap_or_else(|| Budget::new(u64::MAX)),
            pure: request.pure,
            inferred_constants: &[],
            input,
            context: context.clone(),
            usage: LibraryUsage::default(),
            function_pointers: FunctionPointers::default(),
            argument_list_tag: None,
            escaping_functions: BTreeSet::new(),
            tree,
            lines,
            program: Program {
                unbounded,
                addressed_functions: addressed_functions.collect(),
                ..Program::default()
            },
            records: Records::default(),
            file_record_count: 0,
            handle_conversions: BTreeMap::new(),
            file_scope: Scope::default(),
            functions: Table::default(),
            globals: Table::default(),
            defined: FxHashMap::default(),
            externals: FxHashMap::default(),
            library: FxHashMap::default(),
            library_globals: Vec::new(),
            obscured: Vec::new(),
            exposure: Exposure::default(),
            diagnostics: Vec::new(),
            literals: FxHashMap::default(),
        }
    }

    /// Adds a function with no parameters and no blocks yet.
    pub(crate) fn add_function(&mut self, name: &str, origin: Origin) -> FunctionId {
        self.functions.push(FunctionFacts::default());
        self.program.functions.push(Function {
            name: name.to_owned(),
            origin,
            location: Location::default(),
            parameters: Vec::new(),
            result: None,
            result_pointer: None,
            variables: Table::default(),
            locals: Table::default(),
            has_assume: false,
            bares_padding: false,
            is_exported: false,
            unsequenced: Vec::new(),
            compares_input_with_literal: false,
            blocks: Table::default(),
        })
    }

    pub(crate) fn make_unreadable(&mut self, id: FunctionId, diagnostic: SharedDiagnostic) {
        self.program.functions[id].origin = Origin::Unreadable;
        self.functions[id].diagnostic.get_or_insert(diagnostic);
    }

    /// Adds a global that is only declared so far.
    pub(crate) fn add_global(&mut self, name: &str, ty: Type, span: Span) -> GlobalId {
        self.program.globals.push(Global {
            name: name.to_owned(),
            owner: None,
            ty: self.records.lower(&ty),
            initial: None,
            read_only: ty.is_const,
            written: false,
            escapes: false,
            is_exported: false,
            is_shared: false,
            liveness: Liveness::Live,
            location: locate(self.lines, span),
        });
        let facts = GlobalFacts {
            ty,
            span,
            scope: span,
            has_initializer: false,
            constant: None,
            diagnostic: None,
        };
        self.globals.push(facts)
    }

    /// The address of a string literal, whose final zero is not in `text`.
    pub(crate) fn literal(&mut self, text: &[u8]) -> Term {
        let bytes = [text, &[0]].concat();
        let literals = &mut self.program.literals;
        let id =
            self.literals.entry(bytes).or_insert_with_key(|bytes| literals.push(bytes.clone()));
        Term::address(Object::Literal(*id))
    }

    /// The text of the literal that `pointer` is the address of.
    pub(crate) fn text_at(&self, pointer: &Term) -> Option<&[u8]> {
        match pointer.expr {
            Expr::Address(Object::Literal(id)) => Some(&self.program.literals[id]),
            _ => None,
        }
    }

    /// The functions that the user's text defines, readable or not.
    pub(crate) fn source_functions(&self) -> impl Iterator<Item = (FunctionId, &Function)> {
        let is_source = |origin| matches!(origin, Origin::Source | Origin::Unreadable);
        self.program.functions.iter().filter(move |(_, function)| is_source(function.origin))
    }

    /// Completes the program, once every function has been lowered. Other code calls `entries`.
    pub(crate) fn finish(&mut self, entries: &[FunctionId]) {
        self.program.structs = self.records.lower_all();
        for (global, facts) in self.program.globals.values_mut().zip(self.globals.values()) {
            global.ty = self.records.lower(&facts.ty);
        }
        self.exposure = exposure::analyse(&mut self.program, &self.obscured, entries);
        self.escaping_functions = crate::escaping::find_escaping_functions(self, entries);
        let roots: Vec<_> = entries.iter().chain(&self.escaping_functions).copied().collect();
        if !self.escaping_functions.is_empty() {
            self.exposure = exposure::analyse(&mut self.program, &self.obscured, &roots);
        }
        liveness::mark_liveness(self, &roots);
        crate::order::resolve_conflicts(self);
        crate::restrict::insert_checks(self);
        crate::nan_sign::delete_input_guards(&mut self.program);
    }
}
