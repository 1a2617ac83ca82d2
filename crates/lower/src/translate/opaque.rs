//! The body of a function that cannot be read, but is the same in both versions.

use lockstep_ir::{
    self as ir, Callee, Exit, Extent, ExternalKind, FunctionId, GlobalId, Object, Origin, Scalar,
};

use super::Lowerer;
use crate::term::Term;
use crate::types::{Kind, Type};
use crate::unit::Unit;

/// Makes the function `id` one call of an external function, which gets its arguments and may write
/// through them and to `globals`. Returns `None` if a parameter or the result is not a scalar.
pub(crate) fn define_opaque(
    unit: &mut Unit<'_>,
    id: FunctionId,
    globals: &[GlobalId],
) -> Option<()> {
    let signature = unit.functions[id].signature.clone()?;
    let mut this = Lowerer::new(unit, Some(id), Origin::Source);
    this.code.location = this.unit.program.functions[id].location;
    this.result =
        Some(signature.result.clone()).filter(|ty| ty.is_void() || ty.scalar().is_some())?;
    let (mut parameters, mut types, mut arguments) = (Vec::new(), Vec::new(), Vec::new());
    let any_pointer = Type::from(Kind::Void).pointer_to();
    for parameter in &signature.parameters {
        let scalar = parameter.ty.scalar().filter(|_| parameter.extent != Extent::Reference)?;
        let variable = this.code.new_temporary(scalar);
        parameters.push(ir::Parameter {
            name: parameter.name.clone()?,
            ty: this.unit.records.lower_value(&parameter.ty),
            extent: parameter.extent,
            is_restrict: false,
            variable,
        });
        types.push(if scalar == Scalar::Pointer { &any_pointer } else { &parameter.ty }.clone());
        arguments.push(this.code.read(variable));
    }
    types.extend(globals.iter().map(|_| any_pointer.clone()));
    arguments.extend(globals.iter().map(|&global| Term::address(Object::Global(global))));
    let name = format!("__opaque_{}", this.unit.program.functions[id].name);
    let external = this.declare_special(&name, ExternalKind::Opaque, &signature.result, &types);
    let result = this.code.call(Callee::External(external), arguments, signature.result.scalar());
    this.code.exit(Exit::Return(result.map(|term| term.expr)));
    this.calls = this.unit.functions[id].calls.clone();
    this.finish(id, parameters).ok()?;
    (unit.program.functions[id].origin, unit.functions[id].diagnostic) = (Origin::Source, None);
    Some(())
}
