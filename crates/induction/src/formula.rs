//! Facts as a reader would write them: `i′ = 2·i`.

use dashu_int::IBig;
use dashu_int::ops::{Abs, BitTest, UnsignedAbs};
use lockstep_certificate::{CallId, Derivation, Fact, GhostCall, Operation, Polynomial, Quantity};
use lockstep_ir::{Global, InputQuery, Side};
use lockstep_symbolic::{Operator, PortRole};

/// The names for the members of one step.
pub(crate) struct Notation<'a, 'p> {
    pub(crate) derivation: &'a Derivation<'p>,
    pub(crate) members: &'a [CallId],
    /// Whether the new version's names get a prime.
    pub(crate) uses_primes: bool,
}

impl Notation<'_, '_> {
    pub(crate) fn fact(&self, fact: &Fact) -> String {
        match fact {
            Fact::Zero(sum) if let Some(equality) = self.format_pointer_equality(sum) => equality,
            Fact::Zero(sum) => self.comparison(sum, ["=", "="]),
            Fact::NonPositive(sum) => self.inequality(sum),
            Fact::Multiple(sum, modulus) => {
                let is_word = modulus.bit_len() > 8
                    && modulus.unsigned_abs().trailing_zeros() == Some(modulus.bit_len() - 1);
                let modulus = if is_word {
                    format!("2^{}", modulus.bit_len() - 1)
                } else {
                    modulus.to_string()
                };
                format!("{} (mod {modulus})", self.comparison(sum, ["≡", "≡"]))
            }
            Fact::SameArray(a, b) => format!("{} = {}", self.quantity(a), self.quantity(b)),
            Fact::Not(fact) => match &**fact {
                Fact::Zero(sum) => self.comparison(sum, ["≠", "≠"]),
                Fact::NonPositive(sum) => self.inequality(&Polynomial::constant(1).minus(sum)),
                Fact::All(facts) => {
                    self.list(facts.iter().map(|fact| fact.clone().negated()), " or ")
                }
                Fact::ForAll(body, _) => {
                    let counterexample = match Fact::clone(body) {
                        Fact::If(range, fact) => {
                            self.list([*range, fact.negated()].into_iter(), " and ")
                        }
                        fact => self.fact(&fact.negated()),
                    };
                    format!("for some {}, {counterexample}", self.choose_index_name())
                }
                other => format!("not ({})", self.fact(other)),
            },
            Fact::All(facts) => self.list(facts.iter().cloned(), " and "),
            Fact::If(condition, fact) => {
                let case = self.format_case(condition).unwrap_or_else(|| self.fact(condition));
                let consequence = self.fact(fact);
                match consequence.strip_prefix("if ").filter(|_| matches!(**fact, Fact::If(..))) {
                    Some(rest) => format!("if {case} and {rest}"),
                    None => format!("if {case}, then {consequence}"),
                }
            }
            Fact::ForAll(body, _) => match &**body {
                Fact::If(range, fact) => {
                    let index = self.choose_index_name();
                    format!("for all {index} with {}, {}", self.fact(range), self.fact(fact))
                }
                fact => format!("for all {}, {}", self.choose_index_name(), self.fact(fact)),
            },
        }
    }

    /// The notation of the closed node at position `node`.
    pub(crate) fn for_closed_node(&self, node: usize) -> Option<Self> {
        Some(Self { members: &self.derivation.get_closed_nodes().get(node)?.members, ..*self })
    }

    /// A name for the bound variable that no input of a member has.
    fn choose_index_name(&self) -> &'static str {
        let procedures = self.members.iter().map(|&id| self.derivation.calls[id].procedure);
        let names: Vec<_> =
            procedures.flat_map(|id| self.derivation.symbolic.port_names(id)).flatten().collect();
        let is_unused =
            |index: &&str| names.iter().all(|name| name.trim_end_matches("[]") != *index);
        ["k", "m", "t"].into_iter().find(is_unused).unwrap_or("κ")
    }

    fn format_operation(&self, operation: &Operation, operands: &[Polynomial]) -> String {
        let symbol = match operation {
            Operation::FloorQuotient => "div",
            Operation::FloorRemainder => "mod",
            Operation::TruncatedQuotient => "/",
            Operation::TruncatedRemainder => "%",
            Operation::And(_) => "&",
            Operation::Or(_) => "|",
            Operation::Xor(_) => "^",
            Operation::Power(_) => {
                let operands: Vec<_> = operands.iter().map(|operand| self.sum(operand)).collect();
                return format!("pow({})", operands.join(", "));
            }
            Operation::Function(function) => {
                let operands: Vec<_> = operands.iter().map(|operand| self.sum(operand)).collect();
                return format!("{}({})", name_operator(&function.operator), operands.join(", "));
            }
        };
        let format_operand = |operand: &Polynomial| match operand.0.len() {
            0 | 1 => self.sum(operand),
            _ => format!("({})", self.sum(operand)),
        };
        let operands: Vec<_> = operands.iter().map(format_operand).collect();
        format!("({})", operands.join(&format!(" {symbol} ")))
    }

    fn list(&self, facts: impl Iterator<Item = Fact>, connective: &str) -> String {
        let part = |fact: Fact| match &fact {
            Fact::All(facts) if facts.len() > 1 => format!("({})", self.fact(&fact)),
            _ => self.fact(&fact),
        };
        let parts: Vec<_> = facts.map(part).collect();
        if parts.is_empty() {
            connective.contains("and").to_string()
        } else {
            parts.join(connective)
        }
    }

    fn inequality(&self, sum: &Polynomial) -> String {
        let strict = sum.clone().minus(&Polynomial::constant(1));
        let is_strict = strict.0.iter().all(|(product, _)| !product.is_empty());
        if is_strict {
            self.comparison(&strict, ["<", ">"])
        } else {
            self.comparison(sum, ["≤", "≥"])
        }
    }

    /// `sum` against zero, with its latest quantity on the left. The second sign is the first reversed.
    fn comparison(&self, sum: &Polynomial, signs: [&str; 2]) -> String {
        if let Some(text) = self.about_flags(sum, signs[0]) {
            return text;
        }
        let Some((leading, factor)) = self.find_leading_summand(sum) else {
            return "true".into();
        };
        let left = Polynomial::default().plus(leading.clone(), factor.abs());
        let normalized =
            if *factor < IBig::ZERO { Polynomial::default().minus(sum) } else { sum.clone() };
        let right = left.clone().minus(&normalized);
        format!(
            "{} {} {}",
            self.sum(&left),
            signs[usize::from(*factor < IBig::ZERO)],
            self.sum(&right)
        )
    }

    /// The summand that a comparison prints on its left.
    pub(crate) fn find_leading_summand<'s>(
        &self,
        sum: &'s Polynomial,
    ) -> Option<&'s (Vec<Quantity>, IBig)> {
        let lateness = |(product, _): &&(Vec<Quantity>, IBig)| {
            let is_new = |quantity: &Quantity| matches!(*quantity, Quantity::Now(member, _) | Quantity::Output(member, _) if self.side(self.members[member]) == Side::New);
            let rank = |quantity: &Quantity| match quantity {
                Quantity::Output(..) => 6,
                Quantity::Element(array, _) if matches!(**array, Quantity::Now(..)) => 2,
                Quantity::Element(array, index) if matches!(**array, Quantity::History(..)) => {
                    3 + usize::from(index.0.iter().any(|(product, _)| product.is_empty()))
                }
                Quantity::Index => 5,
                Quantity::Now(..) => 3,
                Quantity::Element(..) => 1,
                _ => 0,
            };
            (product.len() == 1, product.iter().map(rank).max(), product.iter().any(is_new))
        };
        sum.0.iter().max_by_key(lateness)
    }

    /// A statement that some things do not happen, or that two are equivalent.
    fn about_flags(&self, sum: &Polynomial, sign: &str) -> Option<String> {
        let flag = |(product, _): &(Vec<Quantity>, IBig)| match product[..] {
            [Quantity::Faults(member)] => {
                Some((self.function(self.members[member]), ["faults", "does not fault"]))
            }
            [ref call @ Quantity::GhostCall(_, _, GhostCall::Faults)] => {
                Some((self.quantity(call), ["faults", "does not fault"]))
            }
            [ref call @ Quantity::GhostCall(_, _, GhostCall::IsRegular)] => {
                Some((self.quantity(call), ["is defined", "is not defined"]))
            }
            _ => None,
        };
        let flags =
            sum.0.iter().map(flag).collect::<Option<Vec<_>>>().filter(|flags| !flags.is_empty())?;
        let is_equivalence = sum.0.iter().any(|summand| summand.1 < IBig::ZERO);
        let phrases = flags.iter().map(|(name, verbs)| {
            format!("{name} {}", verbs[usize::from(sign == "=" && !is_equivalence)])
        });
        Some(phrases.collect::<Vec<_>>().join(if is_equivalence {
            " exactly if "
        } else {
            " and "
        }))
    }

    fn sum(&self, sum: &Polynomial) -> String {
        let mut summands: Vec<_> = sum.0.iter().collect();
        summands.sort_by_key(|(product, factor)| {
            (*factor < IBig::ZERO, std::cmp::Reverse(product.len()))
        });
        let mut text = String::new();
        for (product, factor) in summands {
            text += match (text.is_empty(), *factor < IBig::ZERO) {
                (true, true) => "−",
                (true, false) => "",
                (false, true) => " − ",
                (false, false) => " + ",
            };
            let number =
                (product.is_empty() || !factor.abs().is_one()).then(|| factor.abs().to_string());
            let powers = product
                .chunk_by(|a, b| a == b)
                .map(|run| self.quantity(&run[0]) + ["", "²", "³"][run.len().min(3) - 1]);
            text += &number.into_iter().chain(powers).collect::<Vec<_>>().join("·");
        }
        if text.is_empty() { "0".into() } else { text }
    }

    pub(crate) fn quantity(&self, quantity: &Quantity) -> String {
        match *quantity {
            Quantity::Now(member, port) => self.port(member, 0, port, ""),
            Quantity::Start(member, port) => {
                let call = &self.derivation.calls[self.members[member]];
                let formal = self.derivation.symbolic.procedures[call.procedure].formals[port];
                let is_steady = self
                    .derivation
                    .known_body(call.procedure)
                    .is_some_and(|body| body.next.get(port) == Some(&formal));
                self.port(member, 0, port, if is_steady { "" } else { "₀" })
            }
            Quantity::Output(member, port) => match self.port(member, 1, port, "") {
                name if name.starts_with("result") => name,
                name => format!("final {name}"),
            },
            Quantity::Faults(member) => format!("faults({})", self.function(self.members[member])),
            Quantity::Overflows(member) => {
                format!("overflows({})", self.function(self.members[member]))
            }
            Quantity::Element(ref array, ref index)
                if let Some(field) = self.format_field(array, index) =>
            {
                field
            }
            Quantity::Element(ref array, ref index) => {
                self.quantity(array).replacen("[]", &format!("[{}]", self.sum(index)), 1)
            }
            Quantity::Index => self.choose_index_name().into(),
            Quantity::Iterations => "(iterations)".into(),
            Quantity::History(member, port) => {
                format!("history({})[]", self.port(member, 0, port, ""))
            }
            Quantity::Earlier(node, ref quantity) => {
                self.for_closed_node(node).map_or(String::new(), |earlier| {
                    let line = self.derivation.calls[earlier.members[0]].location.line;
                    let mut name = earlier.quantity(quantity);
                    name.insert_str(name.find("[]").unwrap_or(name.len()), &format!("@{line}"));
                    name
                })
            }
            Quantity::Choice(ref condition, [ref then, ref otherwise]) => {
                format!("({} ? {} : {})", self.fact(condition), self.sum(then), self.sum(otherwise))
            }
            Quantity::Operation(ref operation, ref operands) => {
                self.format_operation(operation, operands)
            }
            Quantity::GhostCall(like, ref changes, _) => {
                let (symbolic, procedure) =
                    (&self.derivation.symbolic, self.derivation.calls[like].procedure);
                let ([names, _], [roles, _]) =
                    (symbolic.port_names(procedure), symbolic.port_roles(procedure));
                let argument = |((change, name), role): (
                    (&Option<Polynomial>, String),
                    PortRole,
                )| match change {
                    Some(change) => Some(self.sum(change)),
                    None => (role == PortRole::Value).then_some(name),
                };
                let arguments: Vec<_> =
                    changes.iter().zip(names).zip(roles).filter_map(argument).collect();
                format!("{}({})", self.function(like), arguments.join(", "))
            }
        }
    }

    /// The name of an input (0) or an output (1). Where two loops of one version are members, the
    /// later one's names carry its line.
    fn port(&self, member: usize, direction: usize, port: usize, mark: &str) -> String {
        let (id, call) = (self.members[member], &self.derivation.calls[self.members[member]]);
        let mut name = self.derivation.symbolic.port_names(call.procedure)[direction][port].clone();
        if name == Global::INPUT_OFFSET {
            name = "(input position)".into();
        }
        let prime = self.get_prime(id);
        let end = name.find(['[', '.', ')']).filter(|_| !name.starts_with('('));
        name.insert_str(end.unwrap_or(name.len()), &format!("{prime}{mark}"));
        if self.members[..member].iter().any(|&other| self.side(other) == self.side(id)) {
            name += &format!("@{}", call.location.line);
        }
        name
    }

    fn get_prime(&self, id: CallId) -> &'static str {
        if self.uses_primes && self.side(id) == Side::New { "′" } else { "" }
    }

    fn function(&self, id: CallId) -> String {
        let prime = self.get_prime(id);
        format!("{}{prime}", self.function_name(id))
    }

    pub(crate) fn function_name(&self, id: CallId) -> &str {
        let symbolic = &self.derivation.symbolic;
        let procedure = &symbolic.procedures[self.derivation.calls[id].procedure];
        &symbolic.pair.programs[procedure.side()].functions[procedure.code().function()].name
    }

    pub(crate) fn side(&self, id: CallId) -> Side {
        self.derivation.symbolic.procedures[self.derivation.calls[id].procedure].side()
    }
}

/// What a fact calls an uninterpreted function.
fn name_operator(operator: &Operator) -> String {
    match operator {
        Operator::Float(operation, _) => format!("float_{operation:?}").to_lowercase(),
        Operator::Math(function, _) => format!("{function:?}").to_lowercase(),
        Operator::Library(name, _) => (*name).into(),
        Operator::FloatLess => "float_less".into(),
        Operator::FloatLessOrEqual => "float_less_or_equal".into(),
        Operator::FloatEqual => "float_equal".into(),
        Operator::IntToFloat(_) | Operator::Narrow => "to_float".into(),
        Operator::IsFinite => "isfinite".into(),
        Operator::Truncate => "trunc".into(),
        Operator::Input(InputQuery::End(_)) => "input_end".into(),
        Operator::Input(InputQuery::Length) => "input_length".into(),
        Operator::Input(_) => "input".into(),
        Operator::Byte(_) | Operator::Conversion(..) => "print".into(),
        Operator::ExternalCall(name, _) | Operator::ExternalResult(name, _) => name.clone(),
        _ => "operation".into(),
    }
}
