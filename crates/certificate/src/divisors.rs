//! Lemmas about divisors, each linear in the products, quotients and remainders that it names.
//!
//! Divisors come in pairs: if `d` divides `n`, so does its cofactor `n / d`. The lemma that says so also
//! makes the cofactor an index at which a fact about every divisor is instantiated.

use lockstep_solver::{Node, Term, Terms};

/// The most remainders by a variable that get lemmas in one query.
const MAX_DIVISOR_COUNT: usize = 4;

/// Formulas that always hold, about each remainder by a variable in `formulas`.
pub(crate) fn list_divisor_lemmas(terms: &mut Terms, formulas: &[Term]) -> Vec<Term> {
    let subterms = terms.subterms(formulas);
    let divisions = subterms.iter().filter_map(|&term| match *terms.node(term) {
        Node::Remainder(_, dividend, divisor) if terms.as_int(divisor).is_none() => {
            Some([dividend, divisor])
        }
        _ => None,
    });
    let divisions: Vec<_> = divisions.take(MAX_DIVISOR_COUNT).collect();
    let mut lemmas = Vec::new();
    for [dividend, divisor] in divisions {
        let factors = [divisor, terms.div_trunc(dividend, divisor)];
        let mut consequences = vec![build_divides(terms, factors[1], dividend)];
        for [factor, other] in [factors, [factors[1], factors[0]]] {
            let (doubled, is_proper) = (terms.add(other, other), terms.lt(Term::ONE, factor));
            let (is_at_most_half, is_less) =
                (terms.le(doubled, dividend), terms.lt(other, dividend));
            consequences.extend([
                terms.lt(Term::ZERO, factor),
                terms.implies(is_proper, is_at_most_half),
                terms.eq(is_proper, is_less),
            ]);
        }
        for &term in &subterms {
            consequences.extend(relate_to_factors(terms, term, dividend, factors));
            lemmas.extend(bound_operand(terms, term));
        }
        let premises = [
            terms.lt(Term::ZERO, dividend),
            terms.lt(Term::ZERO, divisor),
            build_divides(terms, divisor, dividend),
        ];
        let (premise, consequence) = (terms.all(premises), terms.all(consequences));
        lemmas.push(terms.implies(premise, consequence));
    }
    lemmas
}

/// What follows for `term` from `product` being that of two positive `factors`.
fn relate_to_factors(
    terms: &mut Terms,
    term: Term,
    product: Term,
    factors: [Term; 2],
) -> Option<Term> {
    let (root, is_at_most_root) = match *terms.node(term) {
        Node::Product(ref operands) if operands.len() == 2 && operands[0] == operands[1] => {
            (operands[0], terms.le(term, product))
        }
        Node::Quotient(_, dividend, divisor)
            if dividend == product && terms.as_int(divisor).is_none() =>
        {
            (divisor, terms.le(divisor, term))
        }
        Node::Remainder(_, dividend, divisor)
            if dividend == product && terms.as_int(divisor).is_some() =>
        {
            let divides_factor = factors.map(|factor| build_divides(terms, divisor, factor));
            let (premise, consequence) =
                (terms.any(divides_factor), build_divides(terms, divisor, product));
            return Some(terms.implies(premise, consequence));
        }
        _ => return None,
    };
    let premises =
        [terms.lt(Term::ZERO, root), terms.le(root, factors[0]), terms.le(root, factors[1])];
    let premise = terms.all(premises);
    Some(terms.implies(premise, is_at_most_root))
}

/// That a square is at least twice its root, and a dividend twice its quotient.
fn bound_operand(terms: &mut Terms, term: Term) -> Option<Term> {
    let (factor, other, product) = match *terms.node(term) {
        Node::Product(ref operands) if operands.len() == 2 && operands[0] == operands[1] => {
            (operands[0], operands[0], term)
        }
        Node::Quotient(_, dividend, divisor) if terms.as_int(divisor).is_none() => {
            (divisor, term, dividend)
        }
        _ => return None,
    };
    let (premises, doubled) =
        ([terms.lt(Term::ONE, factor), terms.lt(Term::ZERO, other)], terms.add(other, other));
    let (premise, consequence) = (terms.all(premises), terms.le(doubled, product));
    Some(terms.implies(premise, consequence))
}

fn build_divides(terms: &mut Terms, divisor: Term, dividend: Term) -> Term {
    let remainder = terms.rem_trunc(dividend, divisor);
    terms.eq(remainder, Term::ZERO)
}

#[cfg(test)]
mod tests {
    use lockstep_solver::{Interval, Model, Sort};

    use super::*;

    #[test]
    fn lemmas_hold_for_all_small_values() {
        let mut terms = Terms::default();
        let [n, d, x] = ["n", "d", "x"].map(|name| terms.variable(name, Sort::Int, Interval::ALL));
        let three = terms.int(3);
        let roots = [
            terms.rem_trunc(n, d),
            terms.mod_floor(n, x),
            terms.mul(x, x),
            terms.div_trunc(n, x),
            terms.div_floor(n, d),
            terms.rem_trunc(n, three),
        ];
        let lemmas = list_divisor_lemmas(&mut terms, &roots);
        assert!(lemmas.len() > 2);
        let all_lemmas = terms.all(lemmas);
        for n_value in -6..=36 {
            for (d_value, x_value) in (-4..=13).flat_map(|d| (-4..=8).map(move |x| (d, x))) {
                let mut model = Model::default();
                for (variable, value) in [(n, n_value), (d, d_value), (x, x_value)] {
                    model.set(variable, value.into());
                }
                assert!(
                    model.holds(&terms, all_lemmas),
                    "n = {n_value}, d = {d_value}, x = {x_value}"
                );
            }
        }
    }
}
