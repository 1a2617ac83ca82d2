//! The functions that drop inputs: the user's `--assume`, and limits that no shape can state.

use lockstep_ir::{
    Binding, Comparison, Expr, FloatType, FunctionId, Instruction, Location, Object, Op,
    OverflowBehavior, Scalar, Side, Sides,
};
use lockstep_report::Diagnostic;
use lockstep_syntax::ast;

use crate::diagnostic::{SharedDiagnostic, in_assumption};
use crate::translate::{add_assumption, check_assumption};
use crate::unit::Unit;

type Parsed = Result<ast::Expr, lockstep_syntax::Diagnostic>;

/// The `--assume` expressions, as each version's macros and typedefs read them.
pub(crate) struct Conditions<'a> {
    texts: &'a [String],
    parsed: Sides<&'a [Parsed]>,
}

impl<'a> Conditions<'a> {
    pub(crate) fn new(request: &crate::Request<'a>, parsed: Sides<&'a [Parsed]>) -> Self {
        Self { texts: request.assume, parsed }
    }

    /// Gives each condition to the old version, or to the new one if only that has all its names.
    pub(crate) fn lower(
        &self,
        units: &mut Sides<Unit<'_>>,
        entry: Sides<FunctionId>,
    ) -> Result<Sides<Option<FunctionId>>, Diagnostic> {
        let blame = |position: usize, diagnostic: &SharedDiagnostic| {
            in_assumption(position, &self.texts[position], diagnostic)
        };
        let mut given = Sides::<Vec<_>>::default();
        for position in 0..self.texts.len() {
            let mut offer = |side: Side| {
                let condition = self.parsed[side][position]
                    .as_ref()
                    .map_err(|diagnostic| diagnostic.clone())?;
                check_assumption(&mut units[side], entry[side], condition)?;
                given[side].push((position, condition));
                Ok(())
            };
            offer(Side::Old)
                .or_else(|diagnostic: SharedDiagnostic| offer(Side::New).map_err(|_| diagnostic))
                .map_err(|diagnostic| blame(position, &diagnostic))?;
        }
        Sides::try_from_fn(|side| match &given[side][..] {
            [] => Ok(None),
            conditions => add_assumption(&mut units[side], entry[side], conditions)
                .map(Some)
                .map_err(|(position, diagnostic)| blame(position, &diagnostic)),
        })
    }
}

/// Makes `assumption` drop the values of an integer input that `float` would round.
pub(crate) fn require_exact(
    unit: &mut Unit<'_>,
    entry: FunctionId,
    assumption: &mut Option<FunctionId>,
    (input, float): (Binding, FloatType),
) -> Result<(), SharedDiagnostic> {
    let id = match *assumption {
        Some(id) => id,
        None => *assumption
            .insert(add_assumption(unit, entry, &[]).map_err(|(_, diagnostic)| diagnostic)?),
    };
    let function = &mut unit.program.functions[id];
    let value = match input {
        Binding::Parameter(position) => Expr::Variable(function.parameters[position].variable),
        Binding::Global(global) => {
            let ty: Scalar = unit.globals[global].ty.carrier();
            Expr::Load(ty, Box::new(Expr::Address(Object::Global(global))))
        }
    };
    let rounded = Expr::IntToFloat(float, Box::new(value.clone()));
    let back = Expr::FloatToInt(OverflowBehavior::Wrap, Box::new(rounded));
    let op = Op::Assume(Expr::Compare(Comparison::Equal, Box::new(back), Box::new(value)));
    let start = function.entry();
    function.blocks[start]
        .instructions
        .insert(0, Instruction { op, location: Location::default() });
    Ok(())
}
