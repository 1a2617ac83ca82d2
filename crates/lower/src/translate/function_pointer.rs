//! Pointers to functions (C11 6.5.2.2), which are numbers in the IR.
//!
//! A call through one is a call of a *dispatcher*, of which there is one for each list of argument
//! types. It tests the pointer against each function of that type whose address either version takes,
//! and calls an external function for any other value.

use std::collections::BTreeSet;
use std::rc::Rc;

use lockstep_ir::{
    self as ir, AddressedFunction, Callee, Comparison, Exit, Extent, External, ExternalKind, Fault,
    FunctionId, IntType, Origin, Scalar, Unspecified, footprint,
};
use lockstep_syntax::Span;
use lockstep_syntax::ast::{Expr, ExprKind};

use super::call::Site;
use super::conversion::is_null_constant;
use super::lvalue::Lvalue;
use super::scope::Symbol;
use super::{Lowerer, Use, Value};
use crate::diagnostic::{LowerResult, unsupported_error};
use crate::reachability::closure;
use crate::term::Term;
use crate::types::{Arity, Kind, Records, Signature, Type};
use crate::unit::Unit;

const ADDRESS: Scalar = Scalar::Int(IntType::FUNCTION_ADDRESS);

/// What one version does with function pointers.
#[derive(Default)]
pub(crate) struct FunctionPointers {
    /// The functions whose address it takes.
    pub(crate) addressed_names: BTreeSet<String>,
    dispatchers: Vec<Dispatcher>,
    /// Whether a pointer may point at a function of another type than its own.
    pub(super) has_retyped_pointer: bool,
    /// The functions whose address may be converted to an object pointer.
    pub(crate) erased_names: BTreeSet<String>,
    /// The function pointer types of each object that may be accessed as another type, as through a
    /// union or a `void *`. With two such lists, a pointer may be stored as one type and loaded as another.
    reinterpreted_types: BTreeSet<Vec<String>>,
    /// Whether the dispatchers have their bodies, so that there can be no more.
    is_closed: bool,
}

#[derive(Clone)]
struct Dispatcher {
    id: FunctionId,
    /// What [`format_call_type`] gives for its types.
    key: String,
    result: Type,
    /// The types of the pointer, and then of the arguments.
    parameters: Vec<Type>,
}

impl FunctionPointers {
    pub(crate) fn list_call_types(&self) -> impl Iterator<Item = String> {
        self.dispatchers.iter().map(|dispatcher| dispatcher.key.clone())
    }
}

/// Gives each dispatcher its body, once every function of the file is lowered.
pub(super) fn define_dispatchers(unit: &mut Unit<'_>) {
    // One dispatcher can add another, by calling a library function such as `qsort`.
    for index in 0.. {
        let Some(dispatcher) = unit.function_pointers.dispatchers.get(index).cloned() else {
            break;
        };
        // Like an assumption, it sees the file's names and has no location in the file.
        let lowerer = Lowerer::new(unit, Some(dispatcher.id), Origin::Assumption);
        if let Err(diagnostic) = lowerer.define_dispatcher(&dispatcher) {
            unit.make_unreadable(dispatcher.id, diagnostic);
        }
    }
    unit.function_pointers.is_closed = true;
    for name in unit.function_pointers.addressed_names.clone() {
        Lowerer::new(unit, None, Origin::Source).declare_addressed_external(&name);
    }
    if unit.function_pointers.dispatchers.is_empty() {
        return;
    }
    let functions = &unit.program.functions;
    let is_library = |id: &FunctionId| functions[*id].origin == Origin::Library;
    for (id, function) in functions.iter().filter(|(id, _)| !is_library(id)) {
        let reached = closure(footprint::callees(function).filter(is_library), |id| {
            footprint::callees(&functions[id]).filter(move |_| is_library(&id))
        });
        unit.functions[id].calls.extend(reached.into_iter().filter(|id| !is_library(id)));
    }
}

impl Lowerer<'_, '_> {
    /// The function `name` as an lvalue, at its address. The address is final in the second translation.
    pub(super) fn designate_function(&mut self, name: &str, signature: Rc<Signature>) -> Lvalue {
        self.unit.function_pointers.addressed_names.insert(name.to_owned());
        let program = &self.unit.program;
        let unlisted = AddressedFunction::FIRST_ADDRESS + program.addressed_functions.len() as u64;
        let address = program.find_function_address(name).unwrap_or(unlisted);
        Lvalue::at(Term::int(address), Kind::Function(signature).into())
    }

    /// Prepares the conversion of the pointer `value` to `ty`, if either is a function pointer.
    pub(super) fn guard_function_pointer_cast(&mut self, value: Value, ty: &Type) -> Value {
        match (value.ty.get_callee_signature(), ty.get_callee_signature()) {
            (Some(from), Some(to)) => {
                self.unit.function_pointers.has_retyped_pointer |= to.arity != Arity::Unspecified
                    && format_signature(&self.unit.records, from)
                        != format_signature(&self.unit.records, to);
                value
            }
            (None, None) => {
                if let (Some(from), Some(to)) = (value.ty.target(), ty.target())
                    && self.list_function_types(from) != self.list_function_types(to)
                {
                    self.record_reinterpretation(from);
                    self.record_reinterpretation(to);
                }
                value
            }
            _ if value.ty.target().is_none() || ty.target().is_none() => value,
            (Some(_), None) => Value::new(self.erase_function_pointer(value.term), ty.clone()),
            (None, Some(_)) => Value::new(self.restore_function_pointer(value.term), ty.clone()),
        }
    }

    /// Records that an object of the type `ty` may also be accessed as another type.
    pub(super) fn record_reinterpretation(&mut self, ty: &Type) {
        let types = Some(self.list_function_types(ty)).filter(|types| !types.is_empty());
        let pointers = &mut self.unit.function_pointers;
        pointers.reinterpreted_types.extend(types);
        pointers.has_retyped_pointer |= pointers.reinterpreted_types.len() > 1;
    }

    /// The types of the function pointers that an object of the type `ty` holds or leads to.
    fn list_function_types(&self, ty: &Type) -> Vec<String> {
        let (mut types, mut pending, mut seen) = (Vec::new(), vec![ty], BTreeSet::new());
        while let Some(ty) = pending.pop() {
            match &ty.kind {
                Kind::Function(signature) => {
                    types.push(format_signature(&self.unit.records, signature))
                }
                Kind::Pointer(inner) | Kind::Array(inner, _) => pending.push(inner),
                Kind::Struct(id) if seen.insert(*id) => {
                    let members =
                        self.unit.records.known(*id).into_iter().flat_map(|layout| &layout.members);
                    pending.extend(members.map(|member| &member.ty));
                }
                _ => {}
            }
        }
        types
    }

    /// `a == b` or `a != b`, where one of them is a function pointer. `None` if the other is no pointer.
    pub(super) fn compare_function_pointers(
        &mut self,
        comparison: Comparison,
        a: Value,
        b: Value,
    ) -> Option<Value> {
        let is_object_pointer = |value: &Value| {
            value.ty.scalar() == Some(Scalar::Pointer) && value.term.expr != ir::Expr::Null
        };
        if is_object_pointer(&a) || is_object_pointer(&b) {
            let (object, function) = if is_object_pointer(&a) { (a, b) } else { (b, a) };
            let object = self.code.spill(object.term, Scalar::Pointer);
            let is_same = object.same_pointer(self.erase_function_pointer(function.term));
            return match comparison {
                Comparison::Equal => Some(Value::int(is_same)),
                Comparison::NotEqual => Some(Value::int(is_same.not())),
                _ => None,
            };
        }
        let get_address = |value: Value| {
            let is_null = is_null_constant(&value) || value.term.expr == ir::Expr::Null;
            if is_null {
                Some(Term::int(0))
            } else {
                value.ty.is_function_pointer().then_some(value.term)
            }
        };
        let is_equality = matches!(comparison, Comparison::Equal | Comparison::NotEqual);
        Some(Value::int(get_address(a)?.compare(comparison, ADDRESS, get_address(b)?)))
            .filter(|_| is_equality)
    }

    /// Calls what `pointer`, of the type `signature`, points at.
    #[inline(never)]
    pub(super) fn call_indirect(
        &mut self,
        pointer: Value,
        signature: &Signature,
        mut values: Vec<Value>,
        site: Site<'_>,
    ) -> LowerResult<Value> {
        let result = &signature.result;
        if !result.is_void() {
            self.unit.records.size(result, site.span)?;
        }
        self.unit.function_pointers.has_retyped_pointer |= signature.arity != Arity::Exact;
        let key =
            format_call_type(&self.unit.records, result, values.iter().map(|value| &value.ty));
        values.insert(0, pointer);
        let types: Vec<_> = values.iter().map(|value| value.ty.clone()).collect();
        let pointers = &mut self.unit.function_pointers;
        let id = match pointers.dispatchers.iter_mut().find(|dispatcher| dispatcher.key == key) {
            Some(dispatcher) => {
                merge_type(&mut dispatcher.result, result);
                dispatcher
                    .parameters
                    .iter_mut()
                    .zip(&types)
                    .for_each(|(own, ty)| merge_type(own, ty));
                dispatcher.id
            }
            None if pointers.is_closed => {
                return Err(unsupported_error(
                    site.span,
                    "a call through a function pointer in an assumption",
                ));
            }
            None => {
                let id = self.unit.add_function(&format!("(*){key}"), Origin::Library);
                let dispatcher = Dispatcher { id, key, result: result.clone(), parameters: types };
                self.unit.function_pointers.dispatchers.push(dispatcher);
                id
            }
        };
        self.call_defined(id, &Signature { arity: Arity::Exact, ..signature.clone() }, values, site)
    }

    fn define_dispatcher(mut self, dispatcher: &Dispatcher) -> LowerResult<()> {
        self.open_function_scope(Span::default());
        self.result = dispatcher.result.clone();
        let parameters: Vec<_> = dispatcher
            .parameters
            .iter()
            .enumerate()
            .map(|(index, ty)| self.declare_dispatched(index, ty))
            .collect();
        if let Kind::Struct(_) = self.result.kind {
            self.result_pointer = Some(self.code.new_temporary(Scalar::Pointer));
        }
        let address = self.code.read(parameters[0].variable);
        let compare =
            |comparison, other: u64| address.clone().compare(comparison, ADDRESS, Term::int(other));
        let arguments: Vec<_> =
            parameters[1..].iter().map(|parameter| create_identifier(&parameter.name)).collect();
        let functions = self.unit.program.addressed_functions.clone();
        for (own_address, function) in (AddressedFunction::FIRST_ADDRESS..).zip(&functions) {
            if self.is_dispatched(&function.name, dispatcher) {
                let (yes, no) = (self.code.new_block(), self.code.new_block());
                self.code.branch(compare(Comparison::Equal, own_address), yes, no);
                self.code.switch_to(yes);
                self.forward_call(&function.name, &arguments);
                self.code.switch_to(no);
            }
        }
        self.fault_if(compare(Comparison::Equal, 0), Fault::NullPointer);
        let mut types = dispatcher.parameters.iter().chain([&dispatcher.result]);
        if types.any(|ty| !ty.is_void() && ty.scalar().is_none_or(|ty| ty.size() > 8)) {
            self.require(Term::int(0), Unspecified::IndirectAggregate);
            self.code.exit(Exit::Fault(Fault::Unreachable));
            return self.finish(dispatcher.id, parameters);
        }
        if self.unit.function_pointers.has_retyped_pointer {
            self.require(
                compare(Comparison::Less, AddressedFunction::FIRST_ADDRESS),
                Unspecified::FunctionType,
            );
        }
        let name = match self
            .unit
            .context
            .indirect_call_types
            .iter()
            .position(|key| *key == dispatcher.key)
        {
            Some(0) => External::INDIRECT_CALL.to_owned(),
            Some(index) => format!("{}{}", External::INDIRECT_CALL, index + 1),
            None => format!("{}{}", External::INDIRECT_CALL, dispatcher.key),
        };
        let id = self.declare_special(
            &name,
            ExternalKind::Indirect,
            &dispatcher.result,
            &dispatcher.parameters,
        );
        let terms = parameters.iter().map(|parameter| self.code.read(parameter.variable)).collect();
        let result = self.code.call(Callee::External(id), terms, dispatcher.result.scalar());
        self.code.exit(Exit::Return(result.map(|term| term.expr)));
        self.finish(dispatcher.id, parameters)
    }

    /// Declares the parameter at `index` of a dispatcher, under a name that hides none of the file's.
    fn declare_dispatched(&mut self, index: usize, ty: &Type) -> ir::Parameter {
        let (name, variable) = (format!("argument {index}"), self.code.new_temporary(ty.carrier()));
        self.innermost().names.insert(name.clone(), Symbol::Variable(variable, ty.clone()));
        ir::Parameter {
            name,
            ty: self.unit.records.lower_value(ty),
            extent: Extent::Unknown,
            is_restrict: false,
            variable,
        }
    }

    /// Whether a call with the types of `dispatcher` can be one of the function `name`.
    fn is_dispatched(&mut self, name: &str, dispatcher: &Dispatcher) -> bool {
        let signature = match self.lookup(name) {
            Some(Symbol::Function(callable)) => Some(callable.signature.clone()),
            Some(_) => None,
            None => self.get_standard_signature(name),
        };
        signature.is_some_and(|signature| {
            let own = signature.parameters.iter().map(|parameter| &parameter.ty);
            let unnamed = dispatcher
                .parameters
                .iter()
                .skip(1 + own.len())
                .filter(|_| signature.arity != Arity::Exact);
            format_call_type(&self.unit.records, &signature.result, own.chain(unnamed))
                == dispatcher.key
        })
    }

    /// Returns what the function `name` returns for `arguments`.
    fn forward_call(&mut self, name: &str, arguments: &[Expr]) {
        let usage = if self.result.is_void() { Use::Effect } else { Use::Value };
        match self.call(&create_identifier(name), arguments, Span::default(), usage) {
            Ok(value) if let Some(pointer) = self.result_pointer => {
                let size = self.unit.records.layout_of(&value.ty).map_or(0, |layout| layout.size);
                self.write_memory(self.code.read(pointer), value, size);
                self.code.exit(Exit::Return(Some(self.code.read(pointer).expr)));
            }
            Ok(value) => {
                self.code.exit(Exit::Return((usage == Use::Value).then_some(value.term.expr)))
            }
            // Some library functions are modelled only for a literal argument, such as `stdout`.
            Err(_) => {
                self.require(Term::int(0), Unspecified::FunctionType);
                self.code.exit(Exit::Fault(Fault::Unreachable));
            }
        }
    }
}

/// The types of a call as far as the calling convention tells them apart: `(int, pointer) -> void`.
fn format_call_type<'t>(
    records: &Records,
    result: &Type,
    arguments: impl Iterator<Item = &'t Type>,
) -> String {
    let format = |ty: &Type| match ty.scalar() {
        Some(ADDRESS) => "function".into(),
        Some(Scalar::Int(IntType { bits, signed })) => {
            format!("{}int{bits}", if signed { "" } else { "u" })
        }
        Some(ty @ Scalar::Float(_)) => format!("float{}", 8 * ty.size()),
        Some(Scalar::Pointer) => "pointer".into(),
        None => {
            let members = records.layout_of(ty).into_iter().flat_map(|layout| &layout.cells);
            let members: String = members
                .map(|cell| format!(" {} {};", records.format_type(&cell.ty), cell.name))
                .collect();
            records.format_type(&Type::from(ty.kind.clone())) + &members
        }
    };
    format!("({}) -> {}", arguments.map(format).collect::<Vec<_>>().join(", "), format(result))
}

fn format_signature(records: &Records, signature: &Signature) -> String {
    let types = signature.parameters.iter().map(|parameter| &parameter.ty);
    format!("{} {:?}", format_call_type(records, &signature.result, types), signature.arity)
}

/// Makes `own` describe `other` too. They have the same carrier.
fn merge_type(own: &mut Type, other: &Type) {
    let is_const = |ty: &Type| ty.target().is_some_and(|target| target.is_const);
    if own.scalar() == Some(Scalar::Pointer) && !own.is_compatible(other) {
        *own = Type::from(Kind::Void).pointer_to();
    } else if is_const(own) {
        *own = other.clone();
    }
}

fn create_identifier(name: &str) -> Expr {
    Expr { kind: ExprKind::Identifier(name.to_owned()), span: Span::default() }
}
