//! Function definitions (C11 6.9.1), and the functions that hold the user's assumptions.

use lockstep_ir::{
    Exit, Extent, Fault, Function, FunctionId, Instruction, Object, Op, Origin, Parameter, Scalar,
    footprint,
};
use lockstep_syntax::Span;
use lockstep_syntax::ast::{self, Block, Derived, Expr, FunctionDefinition, Item};

use super::prepass::{Node, Prepass};
use super::scope::{Callable, Symbol, last_character};
use super::{Lowerer, Value};
use crate::diagnostic::{LowerResult, SharedDiagnostic, error};
use crate::term::Term;
use crate::types::Kind;
use crate::unit::Unit;

/// Lowers a function whose signature is known.
pub(super) fn lower(
    unit: &mut Unit<'_>,
    id: FunctionId,
    definition: &FunctionDefinition,
    body: &Block,
) -> LowerResult<()> {
    let origin = unit.program.functions[id].origin;
    let mut this = Lowerer::new(unit, Some(id), origin);
    this.prepass = Prepass::of([Node::Block(body)], &this.unit.file_scope);
    this.open_function_scope(body.span);
    let parameters = this.receive_parameters(definition)?;
    if let Some(signature) = &this.unit.functions[id].signature {
        this.result = signature.result.clone();
    }
    if !this.result.is_void() {
        this.unit.records.size(&this.result, definition.specifiers.span)?;
    }
    if matches!(this.result.kind, Kind::Struct(_)) {
        this.result_pointer = Some(this.code.new_temporary(Scalar::Pointer));
    }
    let callable = this.get_own_declaration(definition);
    if let Some(callable) = &callable {
        this.check_nonnull_parameters(&parameters, &callable.nonnull);
    }
    this.unit.functions[id].restrict_parameters =
        (0..parameters.len()).filter(|&index| parameters[index].is_restrict).collect();
    this.statements(&body.statements)?;
    this.move_to(last_character(body.span));
    let is_main = this.unit.program.functions[id].name == "main";
    let fallback = this.result.scalar().filter(|_| is_main).map(|ty| (Term::zero(ty), ty));
    this.code.emit_return(fallback);
    this.finish(id, parameters)?;
    if let Some(callable) = callable {
        check_returns(&mut unit.program.functions[id], &callable);
    }
    Ok(())
}

/// Makes a return fault if it breaks a `noreturn` or `returns_nonnull` promise.
fn check_returns(function: &mut Function, callable: &Callable) {
    for block in function.blocks.values_mut() {
        match &block.exit {
            Exit::Return(_) if !callable.returns => block.exit = Exit::Fault(Fault::Unreachable),
            Exit::Return(Some(value))
                if callable.returns_nonnull
                    && callable.signature.result.scalar() == Some(Scalar::Pointer) =>
            {
                let is_null = Term::read(value.clone(), 0, None).same_pointer(Term::null());
                let op = Op::Evaluate(is_null.below(Term::int(1), Fault::NullArgument).expr);
                block.instructions.push(Instruction { op, location: block.exit_location });
            }
            _ => {}
        }
    }
}

pub(super) fn is_restrict(parameter: &ast::Parameter) -> bool {
    match parameter.declarator.derived.last() {
        Some(Derived::Pointer(qualifiers) | Derived::Array { qualifiers, .. }) => {
            qualifiers.is_restrict
        }
        Some(_) => false,
        None => parameter.specifiers.qualifiers.is_restrict,
    }
}

/// Adds a function with the parameters of `entry` that assumes each condition in turn. An error
/// comes with the position of its condition.
pub(crate) fn add_assumption(
    unit: &mut Unit<'_>,
    entry: FunctionId,
    conditions: &[(usize, &Expr)],
) -> Result<FunctionId, (usize, SharedDiagnostic)> {
    let first = conditions.first().map_or(0, |&(position, _)| position);
    let id = unit.add_function("--assume", Origin::Assumption);
    let mut this = Lowerer::new(unit, Some(id), Origin::Assumption);
    let parameters = this.assume_all(entry, conditions)?;
    this.finish(id, parameters).map_err(|diagnostic| (first, diagnostic))?;
    Ok(id)
}

/// Whether `entry` has every name that a condition uses, and the condition changes nothing.
pub(crate) fn check_assumption(
    unit: &mut Unit<'_>,
    entry: FunctionId,
    condition: &Expr,
) -> LowerResult<()> {
    let mut this = Lowerer::new(unit, Some(entry), Origin::Assumption);
    let parameters =
        this.assume_all(entry, &[(0, condition)]).map_err(|(_, diagnostic)| diagnostic)?;
    let mut is_impure = this.accesses.writes_since(0, None);
    let mut trial = Function { parameters, ..this.unit.program.functions[entry].clone() };
    trial.result_pointer = None;
    this.code.finish(&mut trial);

    let program = &unit.program;
    let is_call = |op: &Op| matches!(op, Op::Call { .. } | Op::Copy { .. } | Op::Fill { .. });
    if trial.instructions().any(|instruction| is_call(&instruction.op)) {
        let callees = footprint::of_functions(program);
        let own = footprint::Footprint::of_blocks(program, &callees, &trial, trial.blocks.values());
        is_impure |= own.traces || own.writes_indirectly || !own.written_globals.is_empty();
    }
    if is_impure {
        return Err(error(
            condition.span,
            "an assumption may not write, print or call an external",
        ));
    }
    Ok(())
}

impl Lowerer<'_, '_> {
    /// All that the file's declarations say of the function that is being lowered.
    fn get_own_declaration(&self, definition: &FunctionDefinition) -> Option<Callable> {
        let name = definition.declarator.name.as_ref().filter(|_| self.origin == Origin::Source)?;
        match self.unit.file_scope.names.get(&name.text)? {
            Symbol::Function(callable) => Some(callable.clone()),
            _ => None,
        }
    }

    fn check_nonnull_parameters(&mut self, parameters: &[Parameter], indices: &[usize]) {
        for parameter in indices.iter().filter_map(|&index| parameters.get(index)) {
            if let lockstep_ir::Type::Pointer(_) = parameter.ty {
                let is_null = self.code.read(parameter.variable).same_pointer(Term::null());
                self.fault_if(is_null, Fault::NullArgument);
            }
        }
    }

    pub(super) fn finish(mut self, id: FunctionId, parameters: Vec<Parameter>) -> LowerResult<()> {
        self.complete_jumps()?;
        let facts = &mut self.unit.functions[id];
        facts.accesses = self.accesses.finish(|variable| self.code.variable_name(variable));
        (facts.calls, facts.warnings) = (self.calls, self.warnings);
        let function = &mut self.unit.program.functions[id];
        function.parameters = parameters;
        function.result =
            (!self.result.is_void()).then(|| self.unit.records.lower_value(&self.result));
        function.result_pointer = self.result_pointer;
        function.has_assume = self.has_assume;
        function.bares_padding = self.padding_casts > 0;
        self.code.finish(function);
        crate::address_flow::guard_escaping_addresses(&mut self.unit.program, id);
        Ok(())
    }

    fn assume_all(
        &mut self,
        entry: FunctionId,
        conditions: &[(usize, &Expr)],
    ) -> Result<Vec<Parameter>, (usize, SharedDiagnostic)> {
        let roots = conditions.iter().map(|(_, condition)| Node::Expr(condition));
        self.prepass = Prepass::of(roots, &self.unit.file_scope);
        self.open_function_scope(Span::default());
        self.expose_static_locals(entry);
        self.open_function_scope(Span::default());
        let parameters = match self.unit.tree.items.get(self.unit.functions[entry].item) {
            Some(Item::Function(definition)) => self.receive_parameters(definition),
            _ => Ok(Vec::new()),
        };
        let parameters = parameters.map_err(|diagnostic| (0, diagnostic))?;
        self.accesses.forget(0);
        for &(position, condition) in conditions {
            self.assume(condition).map_err(|diagnostic| (position, diagnostic))?;
        }
        self.code.exit(Exit::Return(None));
        Ok(parameters)
    }

    /// Lets an assumption name the static locals that no global hides. The entry's own come last,
    /// so that they win over those of other functions.
    fn expose_static_locals(&mut self, entry: FunctionId) {
        let globals = self.unit.program.globals.iter();
        let mut statics: Vec<_> = globals
            .filter(|(_, global)| global.owner.is_some() && self.lookup(&global.name).is_none())
            .map(|(id, global)| (global.owner == Some(entry), id, global.name.clone()))
            .collect();
        statics.sort();
        for (_, id, name) in statics {
            self.innermost().names.insert(name, Symbol::Global(id));
        }
    }

    /// The parameters' types are resolved anew, since here their lengths can be evaluated.
    fn receive_parameters(
        &mut self,
        definition: &FunctionDefinition,
    ) -> LowerResult<Vec<Parameter>> {
        let Some(Derived::Function(declared)) = definition.declarator.derived.last() else {
            return Ok(Vec::new());
        };
        let parameters = declared.list.iter().enumerate();
        let mut parameters: Vec<_> = parameters
            .map(|(position, parameter)| self.receive(position, parameter))
            .collect::<LowerResult<_>>()?;
        parameters.extend(declared.is_variadic.then(|| self.receive_unnamed_arguments()));
        Ok(parameters)
    }

    fn receive(&mut self, position: usize, declared: &ast::Parameter) -> LowerResult<Parameter> {
        self.move_to(declared.span);
        let crate::types::Parameter { ty, extent, span, .. } = self.parameter(declared)?;
        let size = self.unit.records.size(&ty, span)?;
        let unnamed = || ast::Name { text: format!("parameter{}", position + 1), span };
        let name = &declared.declarator.name.clone().unwrap_or_else(unnamed);
        let referent = ty.target().filter(|_| extent == Extent::Reference);
        let (variable, symbol) = if let Some(referent) = referent {
            let variable = self.named_variable(name, &ty, Scalar::Pointer);
            (variable, Symbol::Reference(variable, referent.clone()))
        } else if ty.scalar().is_some()
            && !ty.is_volatile
            && !self.prepass.needs_memory(&name.text, ty.carrier())
        {
            let variable = self.named_variable(name, &ty, ty.carrier());
            (variable, Symbol::Variable(variable, ty.clone()))
        } else {
            let variable = self.code.new_temporary(ty.carrier());
            let local = self.new_local(Some(&name.text), &ty, span);
            let argument = Value::new(self.code.read(variable), ty.clone());
            self.write_memory(Term::address(Object::Local(local)), argument, size);
            (variable, Symbol::Local(local, ty.clone()))
        };
        if declared.declarator.name.is_some() {
            self.declare(name, symbol)?;
        }
        Ok(Parameter {
            name: name.text.clone(),
            ty: self.unit.records.lower_value(&ty),
            extent,
            is_restrict: is_restrict(declared),
            variable,
        })
    }
}
