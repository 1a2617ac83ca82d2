//! What a name of libc means: a function that is modelled, or an error.

use std::rc::Rc;

use lockstep_ir::{FunctionId, IntType, MathFunction, Origin, format};
use lockstep_syntax::Span;
use lockstep_syntax::ast::{Body, Item};

use super::call::{Meaning, ResolvedCall, Site};
use super::{Lowerer, Value, function};
use crate::diagnostic::{LowerResult, unsupported_error};
use crate::library::{self, Entry, Treatment};
use crate::term::Term;
use crate::types::{Arity, Kind, Parameter, Signature, Type};

impl Lowerer<'_, '_> {
    /// The call of the library that `site` is. It is none if libc has no such name, or if the file's
    /// `prototype` is unlike libc's and so declares a function of the user's. `span` is the name's.
    pub(super) fn resolve_standard_call<'t>(
        &mut self,
        site: Site<'t>,
        prototype: Option<&Signature>,
        span: Span,
    ) -> LowerResult<Option<ResolvedCall<'t>>> {
        let name = site.name;
        let unsupported = || unsupported_error(span, &format!("`{name}`"));
        let Some(signature) = self.get_standard_signature(name) else {
            let is_refused = name.starts_with("__builtin_")
                || library::is_declared(name, prototype)
                || prototype.is_none() && lockstep_syntax::is_standard_macro(name);
            return if is_refused { Err(unsupported()) } else { Ok(None) };
        };
        if prototype.is_some_and(|prototype| !is_loosely_compatible(prototype, &signature)) {
            return Ok(None);
        }
        if let Some(callee) =
            self.find_implicit_callee(name).filter(|_| self.origin != Origin::Library)
        {
            return Err(unsupported_error(
                span,
                &format!("`{name}` in a file that defines `{callee}`"),
            ));
        }
        let (name, meaning) = match (find_math_function(name), self.find_entry(name)) {
            (Some((function, ty)), _) => (name, Meaning::Math(function, ty)),
            (None, Some(entry)) => (
                entry.name,
                match entry.treatment {
                    Treatment::Defined => {
                        Meaning::Library(self.library_function(entry, &signature)?)
                    }
                    Treatment::External => Meaning::LibraryExternal,
                    Treatment::Intrinsic if self.prints_to_file(entry.name, site) => {
                        Meaning::Unmodelled
                    }
                    Treatment::Unmodelled => Meaning::Unmodelled,
                    Treatment::Intrinsic => Meaning::Intrinsic,
                    Treatment::Input => Meaning::Input,
                },
            ),
            (None, None) => return Err(unsupported()),
        };
        let declared_result =
            prototype.and_then(|prototype| get_other_result(prototype, &signature.result));
        let call = ResolvedCall::new(Site { name, ..site }, meaning, signature);
        Ok(Some(ResolvedCall { declared_result, ..call }))
    }

    /// The type of the library's function `name`, if that is modelled.
    pub(super) fn get_standard_signature(&mut self, name: &str) -> Option<Rc<Signature>> {
        let Some((function, ty)) = find_math_function(name) else {
            return self.library_signature(self.find_entry(name)?).ok()?;
        };
        let result = Type::from(Kind::Float(ty));
        let parameters = vec![Parameter::from(result.clone()); function.arity()];
        Some(Rc::new(Signature { result, parameters, arity: Arity::Exact }))
    }

    fn find_entry(&self, name: &str) -> Option<&'static Entry> {
        // The functions of `long` serve for `long long` too.
        let find_long = || {
            let stem = name.strip_suffix('l').filter(|stem| stem.ends_with('l'))?;
            library::find(stem).filter(|entry| entry.treatment == Treatment::Defined)
        };
        let find_unprefixed = || library::find(name.strip_prefix("__builtin_")?);
        let entry = library::find(name).or_else(find_unprefixed).or_else(find_long)?;
        (self.origin == Origin::Library || !entry.is_helper()).then_some(entry)
    }

    /// Calls the function `name` of the library's C text, whatever the file means by that name.
    pub(super) fn call_library(
        &mut self,
        name: &str,
        values: Vec<Value>,
        site: Site<'_>,
    ) -> LowerResult<Value> {
        let entry = library::find(name).expect("the library defines its helpers");
        let signature = self.library_signature(entry)?.expect("a helper is a function");
        let id = self.library_function(entry, &signature)?;
        self.call_defined(id, &signature, values, site)
    }

    fn library_signature(&mut self, entry: &Entry) -> LowerResult<Option<Rc<Signature>>> {
        let (specifiers, declarator) = match entry.item() {
            Some(Item::Function(item)) => (&item.specifiers, &item.declarator),
            Some(Item::Declaration(item)) => (&item.specifiers, &item.declarators[0].declarator),
            _ => return Ok(None),
        };
        let mut library = Lowerer::new(self.unit, None, Origin::Library);
        let base = library.base_type(specifiers)?;
        Ok(match library.derive(base, &declarator.derived, declarator.span)?.kind {
            Kind::Function(signature) => Some(signature),
            _ => None,
        })
    }

    fn library_function(
        &mut self,
        entry: &'static Entry,
        signature: &Rc<Signature>,
    ) -> LowerResult<FunctionId> {
        if let Some(&id) = self.unit.library.get(entry.name) {
            return Ok(id);
        }
        let id = self.unit.add_function(entry.name, Origin::Library);
        self.unit.library.insert(entry.name, id);
        self.unit.functions[id].signature = Some(signature.clone());
        if let Some(Item::Function(definition)) = entry.item()
            && let Body::Block(body) = &definition.body
        {
            function::lower(self.unit, id, definition, body)?;
        }
        Ok(id)
    }

    /// The sign that gcc folds a comparison of two literals to, at every optimisation level. It
    /// folds `strncmp` to a difference instead.
    pub(super) fn fold_comparison(&self, name: &str, values: &[Value]) -> Option<Term> {
        let [a, b, rest @ ..] = values else { return None };
        let (a, b) = (self.unit.text_at(&a.term)?, self.unit.text_at(&b.term)?);
        let length = match rest {
            [length] => usize::try_from(length.term.as_int()?).ok()?,
            _ => usize::MAX,
        };
        let ordering = match name {
            // It folds a comparison of one byte to a subtraction instead.
            _ if length == 1 => return None,
            "memcmp" => a.get(..length)?.cmp(b.get(..length)?),
            "strcmp" => format::until_zero(a).cmp(format::until_zero(b)),
            _ => return None,
        };
        Some(Term::int(ordering as i8))
    }
}

fn find_math_function(name: &str) -> Option<(MathFunction, lockstep_ir::FloatType)> {
    MathFunction::named(name.strip_prefix("__builtin_").unwrap_or(name))
}

/// Whether a user's prototype is a loose spelling of the library's.
fn is_loosely_compatible(declared: &Signature, standard: &Signature) -> bool {
    let equal =
        |a: &Type, b: &Type| std::mem::discriminant(&a.kind) == std::mem::discriminant(&b.kind);
    let is_float = |signature: &Signature| matches!(signature.result.kind, Kind::Float(_));
    declared.takes_same(standard, equal) && is_float(declared) == is_float(standard)
}

/// The integer type that a prototype declares as its result, if the library's is another one.
fn get_other_result(declared: &Signature, standard: &Type) -> Option<IntType> {
    match (&declared.result.kind, &standard.kind) {
        (Kind::Int(declared), Kind::Int(standard)) if declared != standard => Some(*declared),
        _ => None,
    }
}

#[cfg(test)]
pub(crate) fn lower_library_function(
    unit: &mut crate::unit::Unit<'_>,
    entry: &'static Entry,
) -> LowerResult<FunctionId> {
    let mut lowerer = Lowerer::new(unit, None, Origin::Library);
    let signature = lowerer.library_signature(entry)?.expect("an entry is a function");
    lowerer.library_function(entry, &signature)
}
