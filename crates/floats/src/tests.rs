//! Every small term keeps its bits when it is rewritten, on the values where floats misbehave.

use super::*;

const CONSTANTS: [f64; 7] = [0.0, -0.0, 1.0, 2.0, -2.0, 3.0, f64::NAN];

#[derive(PartialEq)]
enum Node {
    Input(usize),
    Constant(u64),
    Apply(Operation, Vec<usize>),
}

struct Arena(Vec<Node>);

impl Arena {
    fn intern(&mut self, node: Node) -> usize {
        self.0.iter().position(|known| *known == node).unwrap_or_else(|| {
            self.0.push(node);
            self.0.len() - 1
        })
    }

    fn value(&self, term: usize, inputs: [f64; 2]) -> f64 {
        match &self.0[term] {
            Node::Input(position) => inputs[*position],
            Node::Constant(bits) => f64::from_bits(*bits),
            Node::Apply(operation, operands) => self.result(*operation, operands, inputs),
        }
    }

    fn result(&self, operation: Operation, operands: &[usize], inputs: [f64; 2]) -> f64 {
        let values: Vec<_> = operands.iter().map(|&operand| self.value(operand, inputs)).collect();
        match operation {
            Arithmetic(op, ty) => op.apply(ty, values[0], values[1]),
            Math(function, ty) => function.apply(ty, &values),
            Less => f64::from(values[0] < values[1]),
            AtMost => f64::from(values[0] <= values[1]),
            Equal => f64::from(values[0] == values[1]),
        }
    }
}

impl FloatTerms for Arena {
    type Term = usize;

    fn float(&mut self, value: f64) -> usize {
        self.intern(Node::Constant(FloatType::Double.round(value).to_bits()))
    }

    fn float_constant(&self, term: usize) -> Option<f64> {
        matches!(self.0[term], Node::Constant(_)).then(|| self.value(term, [0.0; 2]))
    }

    fn float_operation(&self, term: usize) -> Option<(Operation, &[usize])> {
        let Node::Apply(operation, operands) = &self.0[term] else { return None };
        Some((*operation, operands))
    }

    fn apply_float(&mut self, operation: Operation, operands: &[usize]) -> usize {
        if operands.iter().all(|&operand| self.float_constant(operand).is_some()) {
            return self.float(self.result(operation, operands, [0.0; 2]));
        }
        rewrite(self, operation, operands)
            .unwrap_or_else(|| self.intern(Node::Apply(operation, operands.to_vec())))
    }
}

#[test]
fn rewriting_changes_no_bit() {
    let singles = (FloatType::Single, f32::from_bits(1).into(), f32::MAX.into());
    for (ty, least, most) in [singles, (FloatType::Double, f64::from_bits(1), f64::MAX)] {
        let values = [0.0, least, 1.0, 3.0, most, f64::INFINITY, f64::NAN];
        let values: Vec<_> =
            values.iter().flat_map(|&value| [ty.round(value), ty.round(-value)]).collect();
        let unary = [MathFunction::Negate, MathFunction::Fabs].map(|function| Math(function, ty));
        let binary = [FloatOp::Add, FloatOp::Subtract, FloatOp::Multiply, FloatOp::Divide];
        let binary = binary.map(|op| Arithmetic(op, ty));

        let mut arena = Arena(vec![Node::Input(0), Node::Input(1)]);
        let mut terms = vec![0, 1];
        terms.extend(CONSTANTS.map(|value| arena.float(value)));
        terms.extend(unary.map(|operation| arena.apply_float(operation, &[1])));
        for operands in [[0, 1], [1, 0], [0, 0], [terms[5], 0]] {
            terms.extend(binary.map(|operation| arena.apply_float(operation, &operands)));
        }
        let pairs = terms.iter().flat_map(|&a| terms.iter().map(move |&b| vec![a, b]));
        let tests = binary.into_iter().chain([Less, AtMost, Equal]);
        let cases = pairs.flat_map(|pair| tests.clone().map(move |test| (test, pair.clone())));
        for (operation, operands) in
            cases.chain(terms.iter().flat_map(|&a| unary.map(|operation| (operation, vec![a]))))
        {
            let term = arena.apply_float(operation, &operands);
            for inputs in values.iter().flat_map(|&a| values.iter().map(move |&b| [a, b])) {
                let (expected, got) =
                    (arena.result(operation, &operands, inputs), arena.value(term, inputs));
                assert_eq!(
                    expected.to_bits(),
                    got.to_bits(),
                    "{operation:?} {operands:?} {inputs:?}"
                );
            }
        }
    }
}
