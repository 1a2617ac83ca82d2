//! What the candidates about some calls may speak of: their inputs, and the comparisons in their code.

use std::collections::BTreeSet;

use dashu_int::IBig;
use dashu_int::ops::Abs;
use lockstep_budget::Exhausted;
use lockstep_certificate::{CallId, Derivation, Fact, Frame, Operation, Polynomial, Quantity};
use lockstep_ir::Global;
use lockstep_solver::{Node, Sort, Term, Terms};
use lockstep_symbolic::{Operator, Port, PortRole};

use crate::candidates::State;
use crate::prover::Prover;

/// A comparison with a larger constant is about the limits of a type.
const MAX_GUARD_CONSTANT: u32 = 1 << 30;
const MAX_CASE_SPLIT_COUNT: usize = 6;
/// With more numbers than this, only those that decide whether to go on are bounded.
const MAX_BOUNDED_COLUMN_COUNT: usize = 12;

/// The columns of a state, and the shapes of the facts to infer.
#[derive(Default)]
pub(crate) struct InvariantTemplates {
    /// What stays the same comes first, so that equalities give the rest in terms of it.
    pub(crate) columns: Vec<Column>,
    /// Sums to find an upper bound of.
    pub(crate) bounds: Vec<Polynomial>,
    /// How far each number has moved from its start, to find a divisor of.
    pub(crate) steps: Vec<Polynomial>,
    /// The cases in which more may hold.
    pub(crate) conditions: Vec<Fact>,
    /// Without this, only flags mean anything.
    pub(crate) premise: Option<Fact>,
    pub(crate) has_products: bool,
    /// The numbers modulo which the code multiplies variables, with 0 if it does so exactly.
    pub(crate) product_moduli: BTreeSet<u128>,
    /// The columns that decide whether a member goes on.
    pub(crate) deciding: BTreeSet<usize>,
}

pub(crate) struct Column {
    pub(crate) quantity: Quantity,
    pub(crate) kind: Kind,
    pub(crate) changes: bool,
    /// The number of values of its type, around which it may wrap.
    pub(crate) modulus: Option<IBig>,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    Number,
    /// Whether something has faulted or overflowed.
    Flag,
    Array,
    /// An element of an array, or another number that is only compared with others.
    Element,
}

impl InvariantTemplates {
    pub(crate) fn column(&self, quantity: &Quantity) -> Option<usize> {
        self.columns.iter().position(|column| column.quantity == *quantity)
    }

    /// Nothing if it names a quantity that is not a column.
    pub(crate) fn value(&self, polynomial: &Polynomial, state: &State) -> Option<IBig> {
        let product = |(factors, coefficient): &(Vec<Quantity>, IBig)| {
            factors.iter().try_fold(coefficient.clone(), |product, factor| {
                Some(product * &state[self.column(factor)?])
            })
        };
        polynomial.0.iter().map(product).sum()
    }

    /// Nothing if it names a quantity that is not a column.
    pub(crate) fn holds(&self, fact: &Fact, state: &State) -> Option<bool> {
        Some(match fact {
            Fact::Zero(sum) => self.value(sum, state)?.is_zero(),
            Fact::NonPositive(sum) => self.value(sum, state)? <= IBig::ZERO,
            Fact::Multiple(sum, modulus) => (self.value(sum, state)? % modulus).is_zero(),
            Fact::SameArray(a, b) => state[self.column(a)?] == state[self.column(b)?],
            Fact::Not(inner) => !self.holds(inner, state)?,
            Fact::All(facts) => {
                facts.iter().try_fold(true, |all, inner| Some(all && self.holds(inner, state)?))?
            }
            Fact::If(condition, inner) => {
                !self.holds(condition, state)? || self.holds(inner, state)?
            }
            Fact::ForAll(..) => return None,
        })
    }

    pub(crate) fn add_flag(&mut self, quantity: Quantity) {
        self.columns.push(Column { quantity, kind: Kind::Flag, changes: true, modulus: None });
    }

    pub(crate) fn add_port(&mut self, quantity: Quantity, port: &Port, changes: bool) {
        let (sort, range) = port.kind;
        let kind = if sort == Sort::Array { Kind::Array } else { Kind::Number };
        let modulus = range.hi.zip(range.lo).map(|(max, min)| IBig::from(max - min + 1));
        let modulus = modulus.filter(|modulus| *modulus > IBig::from(u8::MAX));
        self.columns.push(Column { quantity, kind, changes, modulus });
    }

    /// Looks for both a lower and an upper bound of a sum.
    pub(crate) fn add_bounds(&mut self, expression: Polynomial) {
        let changes =
            |quantity| self.column(quantity).is_some_and(|column| self.columns[column].changes);
        if expression.quantities().any(changes) && !self.bounds.contains(&expression) {
            self.bounds.extend([Polynomial::default().minus(&expression), expression]);
        }
    }

    pub(crate) fn add_case_split(&mut self, condition: Fact) {
        if !self.conditions.contains(&condition) && self.conditions.len() < 2 * MAX_CASE_SPLIT_COUNT
        {
            self.conditions.extend([condition.clone().negated(), condition]);
        }
    }

    pub(crate) fn numbers(&self) -> impl Iterator<Item = Polynomial> {
        self.columns
            .iter()
            .filter(|column| column.kind == Kind::Number)
            .map(|column| column.quantity.clone().into())
    }
}

impl Prover<'_, '_> {
    /// The templates for the inputs of some calls, whose views in a frame say which of them change.
    pub(crate) fn build_templates(
        &mut self,
        calls: &[CallId],
        frame: &Frame,
    ) -> Result<InvariantTemplates, Exhausted> {
        let mut templates = InvariantTemplates {
            has_products: self.strategy.uses_nonlinear_templates,
            ..InvariantTemplates::default()
        };
        let (mut starts, mut known) = (Vec::new(), Vec::<(Term, Quantity)>::new());
        // A contract holds of calls at any depth, so how the outermost started is of no use to it.
        let has_starts = frame.iter().all(|view| view.outcome.is_none());
        for (member, view) in frame.iter().enumerate() {
            let ports = self.ports(calls[member]);
            let start = |(port, &term): (usize, &Term)| {
                if !has_starts {
                    return Polynomial::default();
                } else if let Some(value) = self.derivation.terms().as_int(term) {
                    return Polynomial::constant(value.clone());
                } else if matches!(term, Term::TRUE | Term::FALSE) {
                    return Polynomial::constant(term == Term::TRUE);
                }
                let earlier =
                    known.iter().find(|entry| entry.0 == term).map(|entry| entry.1.clone());
                Polynomial::from(earlier.unwrap_or_else(|| {
                    known.push((term, Quantity::Start(member, port)));
                    templates.add_port(Quantity::Start(member, port), &ports[port], false);
                    Quantity::Start(member, port)
                }))
            };
            starts.push(view.start.iter().enumerate().map(start).collect::<Vec<_>>());
        }
        let mut nows = starts.clone();
        for (member, view) in frame.iter().enumerate() {
            let ports = self.ports(calls[member]);
            for port in (0..ports.len()).filter(|&port| view.now[port] != view.start[port]) {
                templates.add_port(Quantity::Now(member, port), &ports[port], true);
                nows[member][port] = Quantity::Now(member, port).into();
                if has_starts && ports[port].kind.0 == Sort::Int {
                    templates.steps.push(nows[member][port].clone().minus(&starts[member][port]));
                }
            }
        }
        for (&call, now) in calls.iter().zip(&nows) {
            self.add_code(&mut templates, call, now)?;
        }
        let numbers: Vec<_> = templates.numbers().collect();
        if self.strategy.infers_only_equalities {
            templates.bounds.clear();
            self.exclude_input_offsets(&mut templates, calls);
        } else if numbers.len() <= MAX_BOUNDED_COLUMN_COUNT && !self.strategy.uses_powers {
            for expression in [templates.steps.clone(), numbers.clone()].concat() {
                templates.add_bounds(expression);
            }
            if self.strategy.splits_cases {
                add_differences(&mut templates, &numbers);
            }
        }
        Ok(templates)
    }

    /// Adds each field that one of `members` reads through a pointer, at the pointer that a loop among
    /// them leaves. A search that recurses returns the field, where one that loops reads it afterwards.
    pub(crate) fn add_final_elements(
        &mut self,
        templates: &mut InvariantTemplates,
        members: &[CallId],
    ) -> Result<(), Exhausted> {
        let (mut fields, mut cursors) = (BTreeSet::new(), Vec::new());
        for (member, &id) in members.iter().enumerate() {
            let procedure = self.derivation.calls[id].procedure;
            if self.is_loop(id) {
                let outputs = self.derivation.symbolic.list_cursor_outputs(procedure).into_iter();
                cursors
                    .extend(outputs.map(|(port, stride)| (Quantity::Output(member, port), stride)));
                continue;
            }
            let body = self.derivation.body(procedure, self.budget)?;
            let symbolic = &self.derivation.symbolic;
            let (theory, formals) = (&symbolic.theory, &symbolic.procedures[procedure].formals);
            for term in theory.terms.subterms(&body.outcome.values) {
                if let Some((Operator::Cell(_), &[array, index])) = theory.application(term)
                    && let Some(port) = formals.iter().position(|&formal| formal == array)
                    && formals.contains(&index)
                {
                    fields.insert(Quantity::Now(member, port));
                }
            }
        }
        for (cursor, stride) in cursors {
            // The read after the loop faults unless the pointer is at the start of a node.
            templates.steps.push(cursor.clone().into());
            for array in fields.iter().take(MAX_BOUNDED_COLUMN_COUNT).cloned() {
                let operands = vec![cursor.clone().into(), Polynomial::constant(stride)];
                let index = Quantity::Operation(Box::new(Operation::FloorQuotient), operands);
                let (quantity, kind) = (array.at(index.into()), Kind::Element);
                templates.columns.push(Column { quantity, kind, changes: true, modulus: None });
            }
        }
        Ok(())
    }

    /// Lets an offset in standard input be equal to another, and take no part in arithmetic.
    fn exclude_input_offsets(&self, templates: &mut InvariantTemplates, calls: &[CallId]) {
        let is_offset = |quantity: &Quantity| {
            matches!(*quantity, Quantity::Start(member, port) | Quantity::Now(member, port)
                if is_input_offset(self.derivation, calls[member], port))
        };
        for column in templates.columns.iter_mut().filter(|column| is_offset(&column.quantity)) {
            column.kind = Kind::Element;
        }
        templates.steps.retain(|step| !step.quantities().any(is_offset));
    }

    pub(crate) fn ports(&self, call: CallId) -> Vec<Port> {
        self.derivation.symbolic.procedures[self.derivation.calls[call].procedure].inputs.clone()
    }

    /// Adds the comparisons that a member's code makes, and the array elements that it uses.
    fn add_code(
        &mut self,
        templates: &mut InvariantTemplates,
        call: CallId,
        now: &[Polynomial],
    ) -> Result<(), Exhausted> {
        let procedure = self.derivation.calls[call].procedure;
        let body = self.derivation.body(procedure, self.budget)?;
        let (theory, formals) = (
            &self.derivation.symbolic.theory,
            &self.derivation.symbolic.procedures[procedure].formals,
        );
        let terms = &theory.terms;
        let formal = |term| Some(now[formals.iter().position(|&formal| formal == term)?].clone());
        let linear = |sum: Term| {
            let sum = terms.linear(sum);
            let constant = ((&sum.constant).abs() <= MAX_GUARD_CONSTANT.into())
                .then(|| Polynomial::constant(sum.constant))?;
            sum.summands.iter().try_fold(constant, |total, (term, factor)| {
                Some(total.plus_multiple(&formal(*term)?, factor))
            })
        };
        let onward: Vec<_> =
            body.sites.iter().map(|site| site.reached).chain([body.again]).collect();
        let deciding =
            terms.subterms(&onward).into_iter().filter(|&term| terms.sort(term) == Sort::Int);
        let (deciding, [roles, _]): (Vec<_>, _) =
            (deciding.collect(), self.derivation.symbolic.port_roles(procedure));
        let is_target = |term: &Term| {
            formals.iter().zip(&roles).any(|entry| entry == (term, &PortRole::PointerTarget))
        };
        let compared: Vec<_> =
            deciding.iter().copied().filter(|term| !is_target(term)).filter_map(formal).collect();
        let deciding: Vec<_> = deciding.into_iter().filter_map(formal).collect();
        let columns: Vec<_> = deciding
            .iter()
            .flat_map(Polynomial::quantities)
            .filter_map(|quantity| templates.column(quantity))
            .collect();
        templates.deciding.extend(columns);
        add_differences(templates, &compared[..compared.len().min(MAX_BOUNDED_COLUMN_COUNT / 2)]);

        let roots = [&onward, &body.next, &body.outcome.values, &vec![body.outcome.events.faults]];
        let subterms = terms.subterms(&roots.map(|slice| &slice[..]).concat());
        templates.product_moduli.extend(list_product_moduli(terms, &subterms));
        self.choices.has_product |= !templates.product_moduli.is_empty();
        for term in subterms {
            match (terms.node(term), theory.application(term)) {
                (node @ (&Node::NonPositive(sum) | &Node::IsZero(sum)), _) => {
                    let Some(expression) =
                        linear(sum).filter(|sum| sum.quantities().next().is_some())
                    else {
                        continue;
                    };
                    templates.add_bounds(expression.clone());
                    if self.strategy.splits_cases {
                        let is_equality = matches!(node, Node::IsZero(_));
                        templates.add_case_split(if is_equality {
                            Fact::Zero(expression)
                        } else {
                            Fact::NonPositive(expression)
                        });
                    }
                }
                (&Node::Store(array, index, _), _)
                | (_, Some((Operator::Cell(_), &[array, index])))
                    if self.strategy.uses_nonlinear_templates =>
                {
                    let (Some(array), Some(index)) = (formal(array), linear(index)) else {
                        continue;
                    };
                    for (array, back) in
                        array.quantities().flat_map(|quantity| [(quantity, 0), (quantity, 1)])
                    {
                        let quantity =
                            array.clone().at(index.clone().minus(&Polynomial::constant(back)));
                        if templates.column(&quantity).is_none()
                            && templates.columns.len() < 2 * MAX_BOUNDED_COLUMN_COUNT
                        {
                            templates.columns.push(Column {
                                quantity,
                                kind: Kind::Element,
                                changes: true,
                                modulus: None,
                            });
                        }
                    }
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// The constants modulo which `subterms` reduce a product. It is only 0 if they reduce none of theirs.
fn list_product_moduli(terms: &Terms, subterms: &[Term]) -> Vec<u128> {
    let is_product = |term: Term| matches!(terms.node(term), Node::Product(_));
    let get_modulus = |&term: &Term| match *terms.node(term) {
        Node::Remainder(_, dividend, modulus) if is_product(dividend) => {
            u128::try_from(terms.as_int(modulus)?).ok()
        }
        _ => None,
    };
    let moduli: Vec<_> = subterms.iter().filter_map(get_modulus).collect();
    if moduli.is_empty() && subterms.iter().any(|&term| is_product(term)) {
        vec![0]
    } else {
        moduli
    }
}

/// Whether the input `port` of `call` is the offset in standard input.
fn is_input_offset(derivation: &Derivation<'_>, call: CallId, port: usize) -> bool {
    derivation.symbolic.port_names(derivation.calls[call].procedure)[0][port]
        == Global::INPUT_OFFSET
}

/// Looks for bounds on the difference of every two of some numbers.
fn add_differences(templates: &mut InvariantTemplates, numbers: &[Polynomial]) {
    for (position, first) in numbers.iter().enumerate() {
        numbers[..position]
            .iter()
            .for_each(|second| templates.add_bounds(first.clone().minus(second)));
    }
}
