//! The adapter between a call that passes structs by value and the stub, which takes pointers.

use lockstep_ir::{External, ExternalKind, Program, Type};

use super::types::format_type;

/// The definition of `symbol` with the real calling convention of `external`, which calls `stub`.
/// `None` unless `external` is an [`ExternalKind::ByValue`].
pub(super) fn define_adapter(
    program: &Program,
    external: &External,
    stub: &str,
    symbol: &str,
) -> Option<String> {
    let ExternalKind::ByValue { parameter_mask, has_result } = external.kind else { return None };
    let (mut text, mut heads, mut arguments) = (String::new(), Vec::new(), Vec::new());
    let mut result = external.result.as_ref().map_or("void", format_type).to_owned();
    for (index, (ty, _)) in external.parameters.iter().enumerate() {
        let is_result = has_result && index + 1 == external.parameters.len();
        let (name, typedef) = (format!("argument_{index}"), format!("{stub}_type_{index}"));
        match ty {
            Type::Pointer(target) if is_result || parameter_mask >> index & 1 == 1 => {
                text += &format!("typedef {};\n", format_declaration(program, target, &typedef));
                arguments.push(format!("(char *)&{}", if is_result { "result" } else { &name }));
                if is_result { result = typedef } else { heads.push(format!("{typedef} {name}")) }
            }
            _ => {
                heads.push(format!("{} {name}", format_type(ty)));
                arguments.push(name);
            }
        }
    }
    let (head, call) = (
        format!("{result} {stub}_adapter({})", heads.join(", ")),
        format!("{stub}({})", arguments.join(", ")),
    );
    let body = if has_result {
        format!("{result} result = {{}}; {call}; return result;")
    } else {
        format!("return {call};")
    };
    Some(format!("{text}{head} LOCKSTEP_SYMBOL(\"{symbol}\");\n{head} {{ {body} }}\n"))
}

/// A declaration of `name` with the layout of `ty`.
fn format_declaration(program: &Program, ty: &Type, name: &str) -> String {
    match ty {
        Type::Array(element, length) => {
            format_declaration(program, element, &format!("{name}[{}]", length.unwrap_or(0)))
        }
        Type::Struct(id) => {
            let fields = program.structs[*id].fields.iter().enumerate();
            let fields = fields.map(|(index, field)| {
                format_declaration(program, &field.ty, &format!("field_{index}")) + "; "
            });
            format!("struct {{ {}}} {name}", fields.collect::<String>())
        }
        _ => format!("{} {name}", format_type(ty)),
    }
}
