//! SMT-LIB 2 output, so that any other solver can check an answer.

mod bit_vectors;
mod integers;

use std::collections::BTreeSet;
use std::fmt::Write;

use dashu_int::IBig;

use self::bit_vectors::BitVectors;
use self::integers::Integers;
use crate::{BitOp, Node, Rounding, Sort, Term, Terms};

/// How a script writes numbers.
trait NumberSyntax {
    /// The definitions of `floor_div`, `trunc_div`, `floor_rem` and `trunc_rem`.
    fn format_prelude(&self) -> String;

    fn format_sort(&self) -> String;

    fn format_numeral(&self, value: &IBig) -> String;

    /// Addition, multiplication, and "at most".
    fn get_operators(&self) -> [&'static str; 3];

    fn format_bitwise(&self, op: BitOp, bits: u32, a: Term, b: Term) -> String;
}

impl Terms {
    /// A script that asks whether all of `assertions` can hold, with the bounds of variables and
    /// functions asserted. Term number `n` is named `tn`.
    pub fn to_smtlib(&self, assertions: &[Term]) -> String {
        let subterms = self.subterms(assertions);
        let bit_vectors = BitVectors::for_terms(self, &subterms);
        let numbers =
            bit_vectors.as_ref().map_or::<&dyn NumberSyntax, _>(&Integers, |syntax| syntax);
        let (mut script, mut declared) = (numbers.format_prelude(), BTreeSet::new());
        let [.., at_most] = numbers.get_operators();
        for term in subterms {
            let sort = format_sort(self.sort(term), numbers);
            let mut line =
                |text: String| writeln!(script, "{text}").expect("a string takes any text");
            if self.symbol(term).is_some() && declared.insert(self.function_name(term)) {
                let sorts =
                    self.node(term).children().map(|child| format_sort(self.sort(child), numbers));
                let sorts = sorts.collect::<Vec<_>>().join(" ");
                line(format!("(declare-fun {} ({sorts}) {sort})", self.function_name(term)));
            }
            let (name, expression) = (name(term), self.format_expression(term, numbers));
            line(format!("(define-fun {name} () {sort} {expression})"));
            if self.symbol(term).is_some() {
                let bounds = self.bounds(term);
                if let Some(lo) = &bounds.lo {
                    line(format!("(assert ({at_most} {} {name}))", numbers.format_numeral(lo)));
                }
                if let Some(hi) = &bounds.hi {
                    line(format!("(assert ({at_most} {name} {}))", numbers.format_numeral(hi)));
                }
            }
        }
        script.extend(assertions.iter().map(|formula| format!("(assert {})\n", name(*formula))));
        script + "(check-sat)\n"
    }

    /// A safe name that is unique to the symbol and the sorts of its arguments.
    fn function_name(&self, term: Term) -> String {
        let symbol = self.symbol(term).expect("a variable or an application");
        let given: String = self.name(symbol).chars().filter(char::is_ascii_alphanumeric).collect();
        let sorts = self.node(term).children().map(|child| match self.sort(child) {
            Sort::Bool => "_Bool",
            Sort::Int => "_Int",
            Sort::Array => "_Array",
        });
        format!("s{}_{given}{}", symbol.index(), sorts.collect::<String>())
    }

    fn format_expression(&self, term: Term, numbers: &dyn NumberSyntax) -> String {
        let (node, [add, multiply, at_most]) = (self.node(term), numbers.get_operators());
        let operands = node.children().map(name).collect::<Vec<_>>().join(" ");
        let zero = numbers.format_numeral(&IBig::ZERO);
        let operator = match node {
            Node::Bool(value) => return value.to_string(),
            Node::Int(value) => return numbers.format_numeral(value),
            Node::Variable(_) | Node::Apply(..) if operands.is_empty() => {
                return self.function_name(term);
            }
            Node::Sum(sum) => {
                let summand = |(term, factor): &(Term, IBig)| {
                    format!(" ({multiply} {} {})", numbers.format_numeral(factor), name(*term))
                };
                let summands: String = sum.summands.iter().map(summand).collect();
                return format!("({add} {}{summands})", numbers.format_numeral(&sum.constant));
            }
            Node::Bitwise(op, bits, a, b) => return numbers.format_bitwise(*op, *bits, *a, *b),
            Node::NonPositive(_) => return format!("({at_most} {operands} {zero})"),
            Node::IsZero(_) => return format!("(= {operands} {zero})"),
            Node::Variable(_) | Node::Apply(..) => &self.function_name(term),
            Node::Product(_) => multiply,
            Node::Quotient(Rounding::Floor, ..) => "floor_div",
            Node::Quotient(Rounding::Trunc, ..) => "trunc_div",
            Node::Remainder(Rounding::Floor, ..) => "floor_rem",
            Node::Remainder(Rounding::Trunc, ..) => "trunc_rem",
            Node::Ite(..) => "ite",
            Node::Equal(..) => "=",
            Node::Not(_) => "not",
            Node::And(_) => "and",
            Node::Select(..) => "select",
            Node::Store(..) => "store",
            Node::ConstantArray(_) => "(as const (Array Int Int))",
        };
        format!("({operator} {operands})")
    }
}

fn get_connective(op: BitOp) -> &'static str {
    match op {
        BitOp::And => "and",
        BitOp::Or => "or",
        BitOp::Xor => "xor",
    }
}

fn name(term: Term) -> String {
    format!("t{}", term.index())
}

fn format_sort(sort: Sort, numbers: &dyn NumberSyntax) -> String {
    match sort {
        Sort::Bool => "Bool".into(),
        Sort::Int => numbers.format_sort(),
        Sort::Array => "(Array Int Int)".into(),
    }
}
