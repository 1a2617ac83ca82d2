//! The laws of powers, as rules that rewrite one power in a query by another that is there too.

use dashu_int::IBig;
use lockstep_ir::IntRange;
use lockstep_solver::{Linear, Node, Sort, Symbol, Term, Terms};
use lockstep_symbolic::{Operator, Theory};

/// That `replaced` equals `value` wherever `condition` holds.
#[derive(Clone, Copy)]
pub(crate) struct PowerRule {
    pub(crate) condition: Term,
    pub(crate) replaced: Term,
    pub(crate) value: Term,
}

/// An application of [`Operator::Power`].
#[derive(Clone, Copy)]
struct Power {
    term: Term,
    base: Term,
    exponent: Term,
}

/// `base` to the power `exponent`, unless `modulus` is 1 or does not fit a range.
pub(crate) fn build_power(
    theory: &mut Theory,
    modulus: u128,
    base: Term,
    exponent: Term,
) -> Option<Term> {
    let range = match i128::try_from(modulus).ok()? {
        0 => IntRange::ALL,
        1 => return None,
        modulus => IntRange { lo: Some(0), hi: Some(modulus - 1) },
    };
    Some(theory.apply(Operator::Power(modulus), (Sort::Int, range), &[base, exponent]))
}

/// The function and the modulus of each kind of power among `subterms`.
pub(crate) fn list_power_functions(theory: &Theory, subterms: &[Term]) -> Vec<(Symbol, u128)> {
    let get_function = |&term: &Term| match theory.application(term)? {
        (&Operator::Power(modulus), _) => Some((theory.terms.symbol(term)?, modulus)),
        _ => None,
    };
    let mut functions: Vec<_> = subterms.iter().filter_map(get_function).collect();
    functions.sort_unstable();
    functions.dedup();
    functions
}

/// The rules for the applications of `function` among `subterms`, those that lose least first.
pub(crate) fn list_power_rules(
    terms: &mut Terms,
    subterms: &[Term],
    (function, modulus): (Symbol, u128),
) -> Vec<PowerRule> {
    let get_power = |&term: &Term| match terms.node(term) {
        Node::Apply(symbol, operands) if *symbol == function => {
            Some(Power { term, base: operands[0], exponent: operands[1] })
        }
        _ => None,
    };
    let powers: Vec<_> = subterms.iter().filter_map(get_power).collect();
    let (modulus, mut rules) = (terms.int(modulus), Vec::new());
    for &power in &powers {
        rules.extend(
            subterms.iter().filter_map(|&term| replace_factor(terms, subterms, term, power)),
        );
    }
    for &power in &powers {
        for &smaller in powers.iter().filter(|other| other.term != power.term) {
            rules.extend(express_by(terms, power, smaller, modulus));
        }
    }
    for Power { term, base, exponent } in powers {
        let conditions = [terms.le(exponent, Term::ZERO), terms.eq(exponent, Term::ONE)];
        let values = [Term::ONE, terms.mod_floor(base, modulus)];
        rules.extend(std::iter::zip(conditions, values).map(|(condition, value)| PowerRule {
            condition,
            replaced: term,
            value,
        }));
    }
    rules
}

/// The rule that puts `power` in place of a factor among `subterms`, if `condition` equates the two.
fn replace_factor(
    terms: &Terms,
    subterms: &[Term],
    condition: Term,
    power: Power,
) -> Option<PowerRule> {
    let Node::IsZero(sum) = *terms.node(condition) else { return None };
    let Linear { summands, constant } = terms.linear(sum);
    let [(left, left_sign), (right, right_sign)] = &summands[..] else { return None };
    let factor = [(left, right), (right, left)].into_iter().find(|pair| *pair.1 == power.term)?.0;
    let has_factor = |&term: &Term| matches!(terms.node(term), Node::Product(factors) if factors.contains(factor));
    (constant.is_zero() && *left_sign == -right_sign && subterms.iter().any(has_factor))
        .then_some(PowerRule { condition, replaced: *factor, value: power.term })
}

/// The rules that express `power` by a power with a `smaller` exponent. A `modulus` of 0 reduces nothing.
fn express_by(terms: &mut Terms, power: Power, smaller: Power, modulus: Term) -> Vec<PowerRule> {
    let two = terms.int(IBig::from(2));
    let (half, parity) =
        (terms.div_floor(power.exponent, two), terms.mod_floor(power.exponent, two));
    let (is_odd, predecessor) = (terms.eq(parity, Term::ONE), terms.sub(power.exponent, Term::ONE));
    let odd_factor = terms.ite(is_odd, power.base, Term::ONE);
    let squared_base = terms.mul(power.base, power.base);
    let laws = [
        (power.base, predecessor, [power.base, smaller.term]),
        (power.base, half, [odd_factor, terms.mul(smaller.term, smaller.term)]),
        (terms.mod_floor(squared_base, modulus), half, [odd_factor, smaller.term]),
    ];
    let applicable = laws.into_iter().filter(|&(base, ..)| base == smaller.base);
    let build_rule = |(_, exponent, [left, right]): (Term, Term, [Term; 2])| {
        let conditions =
            [terms.lt(Term::ZERO, power.exponent), terms.eq(smaller.exponent, exponent)];
        let product = terms.mul(left, right);
        let value = terms.mod_floor(product, modulus);
        PowerRule { condition: terms.all(conditions), replaced: power.term, value }
    };
    applicable.map(build_rule).collect()
}

#[cfg(test)]
mod tests {
    use lockstep_solver::Interval;

    use super::*;

    #[test]
    fn rules_hold_for_all_small_values() {
        for modulus in [0, 10, 16] {
            let mut theory = Theory::default();
            let variables =
                ["b", "e", "f"].map(|name| theory.terms.variable(name, Sort::Int, Interval::ALL));
            let [b, e, f] = variables;
            let (square, divisor) = (theory.terms.mul(b, b), theory.terms.int(modulus));
            let square = theory.terms.mod_floor(square, divisor);
            let powers = [(b, e), (b, f), (square, f)]
                .map(|(base, exponent)| build_power(&mut theory, modulus, base, exponent).unwrap());
            let function = list_power_functions(&theory, &powers)[0];
            let terms = &mut theory.terms;
            let rules = list_power_rules(terms, &powers, function);
            let mut applied_count = vec![0; rules.len()];
            for values in
                (-2..=3).flat_map(|b| (-2..=7).flat_map(move |e| (-2..=6).map(move |f| [b, e, f])))
            {
                let evaluate = |terms: &mut Terms, term| match terms.node(term).clone() {
                    Node::Apply(_, operands) => {
                        let exponent = usize::try_from(terms.as_int(operands[1])?).unwrap_or(0);
                        let power = terms.int(terms.as_int(operands[0])?.pow(exponent));
                        Some(terms.mod_floor(power, divisor))
                    }
                    _ => {
                        Some(terms.int(values[variables.iter().position(|&other| other == term)?]))
                    }
                };
                for (rule, count) in rules.iter().zip(&mut applied_count) {
                    let images =
                        terms.rewrite(&[rule.condition, rule.replaced, rule.value], evaluate);
                    if images[0] == Term::TRUE {
                        assert_eq!(images[1], images[2], "{values:?} modulo {modulus}");
                        *count += 1;
                    }
                }
            }
            assert!(applied_count.iter().filter(|&&count| count > 0).count() >= 8);
        }
    }
}
