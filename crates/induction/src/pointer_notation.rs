//! Facts about the parts of a pointer and the exit of a loop, in terms of the source.

use lockstep_certificate::{Fact, Operation, Polynomial, Quantity};
use lockstep_symbolic::PortRole;

use crate::formula::Notation;

impl Notation<'_, '_> {
    /// `condition`, if it only says whether a pointer is null or which exit a loop takes.
    pub(crate) fn format_case(&self, condition: &Fact) -> Option<String> {
        let (sum, verb) = match condition {
            Fact::Zero(sum) => (sum, "is"),
            Fact::Not(inner) if let Fact::Zero(sum) = &**inner => (sum, "is not"),
            _ => return None,
        };
        let (quantity, value) = match &sum.0[..] {
            [(product, factor)] if factor.is_one() => (product, 0),
            [(empty, constant), (product, factor)] if empty.is_empty() && factor.is_one() => {
                (product, usize::try_from(-constant).ok()?)
            }
            _ => return None,
        };
        let [quantity] = &quantity[..] else { return None };
        match (self.resolve_port(quantity)?, quantity) {
            ((_, PortRole::PointerTarget), _) if value == 0 => {
                Some(format!("{} {verb} NULL", self.format_pointer(quantity)))
            }
            ((side, PortRole::ExitSelector), &Quantity::Output(member, _)) if verb == "is" => {
                let procedure = self.derivation.calls[self.members[member]].procedure;
                let line = self.derivation.symbolic.find_exit_line(procedure, value)?;
                Some(format!("the {} loop goes on to line {line}", side.name()))
            }
            _ => None,
        }
    }

    /// `p′ = p`, if `sum` is the difference of the offsets of two pointers.
    pub(crate) fn format_pointer_equality(&self, sum: &Polynomial) -> Option<String> {
        let (left, right) = self.split_equality(sum)?;
        [left, right]
            .iter()
            .all(|quantity| self.is_offset(quantity))
            .then(|| format!("{} = {}", self.format_pointer(left), self.format_pointer(right)))
    }

    /// `p->field`, if `index` is that of the node which `p` points at.
    pub(crate) fn format_field(&self, array: &Quantity, index: &Polynomial) -> Option<String> {
        let Some(Quantity::Operation(operation, operands)) = get_single_quantity(index) else {
            return None;
        };
        let pointer = get_single_quantity(operands.first()?)?;
        let name = self.quantity(array);
        let (_, field) = name.split_once("[].")?;
        (**operation == Operation::FloorQuotient && self.is_offset(pointer))
            .then(|| format!("{}->{field}", self.format_pointer(pointer)))
    }

    pub(crate) fn is_offset(&self, quantity: &Quantity) -> bool {
        !matches!(quantity, Quantity::Element(..))
            && matches!(self.resolve_port(quantity), Some((_, PortRole::PointerOffset)))
    }

    /// The name of the pointer of which `part` is the offset or the target.
    fn format_pointer(&self, part: &Quantity) -> String {
        self.quantity(part)
            .replacen("offset(", "", 1)
            .replacen("target(", "", 1)
            .replacen(')', "", 1)
    }
}

fn get_single_quantity(sum: &Polynomial) -> Option<&Quantity> {
    match &sum.0[..] {
        [(product, factor)] if product.len() == 1 && factor.is_one() => product.first(),
        _ => None,
    }
}
