//! The function that gives one version its input, calls the entry, and hands over how it ended.

use lockstep_ir::{
    Binding, Datum, Extent, Global, GlobalId, Id, Inputs, IntType, Liveness, Parameter, Shape,
    Side, Type,
};

use super::TestSpec;
use super::lvalue::{Alias, InputWriter, Lvalue};
use super::outside::Outside;
use super::types::{Types, format_type};

/// The bytes of an `extern` array of unknown length.
const UNBOUNDED_BYTES: u64 = 1 << 20;
/// The integers, and the floats, that a variadic entry is passed.
const ZERO_ARGUMENT_COUNT: usize = 12;

/// The storage for the globals that a version only declares, and names for its static locals.
pub(super) fn define_globals(spec: &TestSpec<'_>, side: Side) -> String {
    let (program, version) = (&spec.pair.programs[side], &spec.versions[side]);
    let mut text = String::from("\n");
    for (id, global) in program.globals.iter().filter(|(_, global)| !global.is_input_state()) {
        let (name, symbol) = (format!("{}_global_{}", side.name(), id.index()), version.symbol(id));
        let Some(symbol) =
            symbol.filter(|symbol| !matches!(*symbol, "errno" | "stdin" | "stdout" | "stderr"))
        else {
            continue;
        };
        let label = format!("LOCKSTEP_SYMBOL(\"{symbol}\")");
        if global.initial.is_none() {
            let size = global.ty.size(&program.structs).unwrap_or(UNBOUNDED_BYTES);
            text += &format!("long {name}[{}] {label};\n", size.div_ceil(8));
        } else if global.owner.is_some() {
            text += &format!("extern char {symbol}[] {label};\n");
        }
    }
    text
}

/// `run_old` or `run_new`.
pub(super) fn define<'p>(
    spec: &TestSpec<'p>,
    side: Side,
    outside: &Outside<'_>,
    types: &mut Types<'p>,
) -> Result<String, String> {
    let program = &spec.pair.programs[side];
    let mut text = format!("\nstatic void run_{}(void) {{\n", side.name());
    for (position, inputs) in spec.calls.iter().enumerate() {
        let mut writer = InputWriter::new(program, side, types);
        let call = prepare(spec, side, inputs, position == 0, &mut writer)?;
        outside.retain_allocations(&mut writer);
        super::volatile::list_statements(spec).iter().for_each(|statement| writer.line(statement));
        match &spec.pair.entry_function(side).result {
            _ if position + 1 < spec.calls.len() => {
                writer.line(&format!("{call}; discard_call();"))
            }
            Some(Type::Int(_)) if spec.pair.is_main() => {
                writer.line(&format!("lockstep_exit({call});"))
            }
            Some(result) => {
                let ty = writer.types.number(side, result);
                writer.line(&format!("__typeof__({call}) result = {call};"));
                if let Some(offset) = spec.execution_pair.header_offset {
                    let byte =
                        writer.types.number(side, &Type::Int(IntType { bits: 8, signed: false }));
                    writer.line(&format!("register_object(\"((unsigned char *)result)[{offset}]\", (char *)result + {offset}, {byte}, ONE_VALUE, 1, 1);"));
                }
                writer.line(&format!("finish_call(&result, {ty});"));
            }
            None => writer.line(&format!("{call}; finish_call(0, 0);")),
        }
        text += &format!("    {{\n{}    }}\n", writer.text);
    }
    Ok(text + "}\n")
}

/// Writes the statements that set one call's input, and gives the call.
fn prepare(
    spec: &TestSpec<'_>,
    side: Side,
    inputs: &Inputs,
    is_first: bool,
    writer: &mut InputWriter<'_, '_>,
) -> Result<String, String> {
    let TestSpec { pair, runner, .. } = spec;
    let (program, version) = (&pair.programs[side], &spec.versions[side]);
    let entry = pair.entry_function(side);
    let address = |id: GlobalId| {
        let name = &program.globals[id].name;
        let hidden =
            || format!("the test cannot reach `{name}`, which a macro or a header declares");
        match version.symbol(id).ok_or_else(hidden)? {
            Global::STANDARD_INPUT => Ok(name.clone()),
            symbol => Ok::<_, String>(format!("&{symbol}")),
        }
    };
    let mut arguments = vec!["0".to_owned(); entry.parameters.len()];
    for (index, input) in pair.inputs.iter().enumerate() {
        let (datum, name) =
            (inputs.values.get(index).unwrap_or(const { &Datum::Zero }), &input.name);
        match input.binding[side] {
            None => {}
            Some(Binding::Global(id)) if program.globals[id].is_input_state() => {}
            Some(Binding::Global(_))
                if is_first && spec.initial_values[index].as_ref() == Some(datum) => {}
            Some(Binding::Global(id)) => {
                let (base, ty) = (address(id)?, &program.globals[id].ty);
                writer.line(&format!("memset((void *){base}, 0, {});", writer.size(ty)));
                writer.write(&Lvalue { base, offset: 0, name: name.clone() }, datum, ty);
            }
            Some(Binding::Parameter(position)) => {
                let extent = match pair.shapes[input.shape] {
                    Shape::Pointer(_, extent) => extent,
                    _ => Extent::Unknown,
                };
                let (parameter, variable) = (&entry.parameters[position], format!("{name}_in"));
                let type_name = |ty: &Type| match ty {
                    Type::Struct(_) => version.parameter_types.get(position).cloned().flatten(),
                    _ => Some(format_type(ty).to_owned()),
                };
                let nameless = || format!("the test cannot name the type of `{name}`");
                let declared = type_name(&parameter.ty).ok_or_else(nameless)?;
                if let Type::Struct(_) = parameter.ty {
                    writer.line(&format!("{declared} {variable} = {{}};"));
                    let lvalue =
                        Lvalue { base: format!("&{variable}"), offset: 0, name: name.clone() };
                    writer.write(&lvalue, datum, &parameter.ty);
                } else {
                    let value = writer.scalar(&variable, name, datum, &parameter.ty, extent);
                    writer.line(&format!("{declared} {variable} = {value};").replace("* ", "*"));
                }
                arguments[position] = match &parameter.ty {
                    Type::Pointer(target) if parameter.extent == Extent::Reference => {
                        format!("*({} *){variable}", type_name(target).ok_or_else(nameless)?)
                    }
                    // The unnamed arguments of an input are zeros.
                    _ if parameter.name == Parameter::UNNAMED_ARGUMENTS => {
                        ["0L, 0.0"; ZERO_ARGUMENT_COUNT].join(", ")
                    }
                    Type::Pointer(_) | Type::Int(IntType::FUNCTION_ADDRESS) => {
                        format!("(void *){variable}")
                    }
                    _ => variable,
                };
            }
        }
    }

    for ids in &pair.shared_globals {
        let (id, global) = (ids[side], &program.globals[ids[side]]);
        let (Some(name), Ok(base)) = (runner.global_name(side, id), address(id)) else { continue };
        if global.is_input_state() {
            continue;
        }
        let (ty, extent, capacity) = match &global.ty {
            Type::Array(element, Some(count)) => {
                (&**element, count.to_string(), writer.size(&global.ty))
            }
            Type::Array(element, None) => (&**element, "NO_END".into(), UNBOUNDED_BYTES as i64),
            ty => (ty, "ONE_VALUE".into(), writer.size(ty)),
        };
        let ty = writer.types.number(side, ty);
        let is_compared = u8::from(pair.get_liveness(*ids) == Liveness::Live);
        writer.line(&format!(
            "register_object(\"{name}\", {base}, {ty}, {extent}, {capacity}, {is_compared});"
        ));
    }
    for Alias { pointer, target, bytes } in std::mem::take(&mut writer.aliases) {
        let object = writer
            .objects
            .iter()
            .find(|object| object.0 == target)
            .map(|object| Ok(object.1.clone()));
        let mut globals = program.globals.iter().map(|global| global.0);
        let global =
            || globals.find(|&id| runner.global_name(side, id) == Some(&target)).map(address);
        let start =
            object.or_else(global).ok_or_else(|| format!("a version has no `{target}`"))??;
        writer.line(&format!("{pointer} = (char *){start} + {bytes};"));
    }
    Ok(format!("{}({})", version.renamed(&entry.name), arguments.join(", ")))
}
