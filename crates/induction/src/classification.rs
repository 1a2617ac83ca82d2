//! Classifies facts by their structure: which ones a report omits, and which ones equate a variable
//! with its counterpart.

use lockstep_certificate::{CallId, Fact, Polynomial, Quantity};
use lockstep_ir::{Role, Side};
use lockstep_symbolic::PortRole;

use crate::formula::Notation;

impl Notation<'_, '_> {
    /// The name of the variable that `fact` states to have the same value in both versions.
    pub(crate) fn find_equal_variable(&self, fact: &Fact) -> Option<String> {
        let (new, old) = match fact {
            Fact::SameArray(left, right) => (left, right),
            Fact::Zero(sum) => self.split_equality(sum)?,
            _ => return None,
        };
        let ((new_side, role), (old_side, _)) = (self.resolve_port(new)?, self.resolve_port(old)?);
        let name = self.quantity(old);
        let is_counterpart = [old_side, new_side] == [Side::Old, Side::New]
            && Notation { uses_primes: false, ..*self }.quantity(new) == name;
        let is_pointer = matches!(role, PortRole::PointerOffset | PortRole::PointerTarget);
        (is_counterpart && !is_pointer).then_some(name)
    }

    /// Whether `fact` mentions something that has no name in the source, which a report omits: a
    /// pointer's target, an object's state, a loop's exit, or a variable of the lowering. A case
    /// that can be put in words does not count.
    pub(crate) fn is_bookkeeping(&self, fact: &Fact) -> bool {
        match fact {
            Fact::If(condition, fact) => {
                self.is_bookkeeping(fact)
                    || self.is_bookkeeping(condition) && self.format_case(condition).is_none()
            }
            Fact::Multiple(sum, _) if sum.quantities().all(|part| self.is_offset(part)) => true,
            _ => fact.has_quantity(&|quantity| self.is_bookkeeping_quantity(quantity)),
        }
    }

    fn is_bookkeeping_quantity(&self, quantity: &Quantity) -> bool {
        if let Quantity::Earlier(node, earlier) = quantity {
            return self
                .for_closed_node(*node)
                .is_some_and(|node| node.is_bookkeeping_quantity(earlier));
        }
        let Some((id, direction, port)) = self.locate_port(quantity) else { return false };
        let symbolic = &self.derivation.symbolic;
        let procedure = &symbolic.procedures[self.derivation.calls[id].procedure];
        let function =
            &symbolic.pair.programs[procedure.side()].functions[procedure.code().function()];
        let is_generated =
            [&procedure.inputs, &procedure.outputs][direction].get(port).is_some_and(|port| {
                let mut variables = function.variables.values();
                variables.any(|variable| {
                    variable.name == port.label && !matches!(variable.role, Role::Named { .. })
                })
            });
        is_generated
            || matches!(
                self.resolve_port(quantity),
                Some((_, PortRole::PointerTarget | PortRole::ObjectState | PortRole::ExitSelector))
            )
    }

    /// The two quantities of `sum` if it is their difference, the leading one first.
    pub(crate) fn split_equality<'s>(
        &self,
        sum: &'s Polynomial,
    ) -> Option<(&'s Quantity, &'s Quantity)> {
        let [first, second] = &sum.0[..] else { return None };
        let leading = self.find_leading_summand(sum)?;
        let other = if leading == first { second } else { first };
        let ([left], [right]) = (&leading.0[..], &other.0[..]) else { return None };
        let is_difference = leading.1 == -&other.1 && (leading.1.is_one() || other.1.is_one());
        is_difference.then_some((left, right))
    }

    /// The version and the role of the port that `quantity` reads, if it reads one.
    pub(crate) fn resolve_port(&self, quantity: &Quantity) -> Option<(Side, PortRole)> {
        let (id, direction, port) = self.locate_port(quantity)?;
        let roles = self.derivation.symbolic.port_roles(self.derivation.calls[id].procedure);
        Some((self.side(id), *roles[direction].get(port)?))
    }

    /// The call whose input (0) or output (1) `quantity` reads, with the position of that port.
    fn locate_port(&self, quantity: &Quantity) -> Option<(CallId, usize, usize)> {
        let (member, direction, port) = match *quantity {
            Quantity::Start(member, port)
            | Quantity::Now(member, port)
            | Quantity::History(member, port) => (member, 0, port),
            Quantity::Output(member, port) => (member, 1, port),
            Quantity::Element(ref array, _) => return self.locate_port(array),
            _ => return None,
        };
        Some((*self.members.get(member)?, direction, port))
    }
}
