//! Random straight-line programs over the constructors, with a naive evaluator of their own.

use std::collections::BTreeMap;

use dashu_int::IBig;
use dashu_int::ops::{Abs, DivEuclid};
use fastrand::Rng;
use lockstep_solver::{ArrayValue, BitOp, Interval, Model, Sort, Symbol, Term, Terms, Value};

/// What a random program may use.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) steps: usize,
    /// Whether variables, constants and wraps are of machine sizes, or small enough to enumerate.
    pub(crate) is_wide: bool,
    pub(crate) has_products: bool,
    pub(crate) has_bit_operations: bool,
    pub(crate) has_arrays_and_functions: bool,
}

impl Shape {
    /// Successive seeds go through every combination of features.
    pub(crate) fn varied(seed: u64, steps: usize) -> Self {
        let has = |feature: u32| seed >> feature & 1 == 1;
        Self {
            steps,
            is_wide: has(0),
            has_products: has(1),
            has_bit_operations: has(2),
            has_arrays_and_functions: has(3),
        }
    }
}

/// One operation. Its operands are the results of earlier steps.
#[derive(Clone, Debug)]
enum Step {
    Variable(Interval),
    ArrayVariable,
    Constant(IBig),
    Wrap(u32, bool, usize),
    Bitwise(BitOp, u32, usize, usize),
    Operation(Operator, Vec<usize>),
}

#[derive(Clone, Copy, Debug)]
enum Operator {
    Add,
    Sub,
    Neg,
    Mul,
    DivFloor,
    ModFloor,
    DivTrunc,
    RemTrunc,
    Eq,
    Le,
    Lt,
    Not,
    All,
    Any,
    Implies,
    Ite,
    Select,
    Store,
    ConstantArray,
    Apply(Sort),
}

#[derive(Debug)]
pub(crate) struct Program {
    steps: Vec<(Step, Sort)>,
}

/// A program's steps as terms.
pub(crate) struct Built {
    pub(crate) terms: Terms,
    pub(crate) results: Vec<Term>,
    functions: BTreeMap<Sort, Symbol>,
}

const INTEGER_VARIABLES: usize = 3;
const FUNCTION_RESULTS: (i32, i32) = (-2, 5);

impl Program {
    pub(crate) fn random(random: &mut Rng, shape: Shape) -> Self {
        let mut program = Self { steps: Vec::new() };
        for _ in 0..INTEGER_VARIABLES {
            program.push(Step::Variable(random_bounds(random, shape.is_wide)), Sort::Int);
        }
        program.push(Step::Operation(Operator::Le, vec![0, 1]), Sort::Bool);
        if shape.has_arrays_and_functions {
            program.push(Step::ArrayVariable, Sort::Array);
            program.push(Step::ArrayVariable, Sort::Array);
        }
        (0..shape.steps).for_each(|_| program.grow(random, shape));
        program
    }

    /// The steps that are formulas, latest first.
    pub(crate) fn formulas(&self) -> Vec<usize> {
        self.steps_of(Sort::Bool)
    }

    pub(crate) fn variable_bounds(&self) -> Vec<Interval> {
        let bounds = |(step, _): &(Step, Sort)| match step {
            Step::Variable(bounds) => Some(bounds.clone()),
            _ => None,
        };
        self.steps.iter().filter_map(bounds).collect()
    }

    fn steps_of(&self, sort: Sort) -> Vec<usize> {
        (0..self.steps.len()).rev().filter(|index| self.steps[*index].1 == sort).collect()
    }

    fn push(&mut self, step: Step, sort: Sort) -> usize {
        self.steps.push((step, sort));
        self.steps.len() - 1
    }

    /// An earlier step, usually a recent one, so that operations nest and share operands.
    fn pick(&self, random: &mut Rng, sort: Sort) -> usize {
        let mut candidates = self.steps_of(sort);
        candidates.retain(|index| !matches!(self.steps[*index].0, Step::Constant(_)));
        let reach = if random.bool() { 3 } else { u32::MAX };
        candidates[random.u32(..reach.min(candidates.len() as u32)) as usize]
    }

    fn operand(&mut self, random: &mut Rng, shape: Shape, sort: Sort) -> usize {
        if sort == Sort::Int && random.u32(..4) == 0 {
            return self.constant(random, shape);
        }
        self.pick(random, sort)
    }

    fn constant(&mut self, random: &mut Rng, shape: Shape) -> usize {
        let exponent = if shape.is_wide { one_of(random, &[3, 8, 16, 31, 32, 63, 64]) } else { 3 };
        let value = match random.u32(..6) {
            0 => (IBig::ONE << exponent) - random.i32(0..=1),
            1 => -(IBig::ONE << exponent),
            2 => IBig::from(one_of(random, &[0, 1, 2, 4, 6, 12, 16])),
            _ => IBig::from(random.i32(-4..=7)),
        };
        self.push(Step::Constant(value), Sort::Int)
    }

    fn grow(&mut self, random: &mut Rng, shape: Shape) {
        use Operator::*;
        use Sort::{Array, Bool, Int};
        let widths: &[u32] = if shape.is_wide { &[8, 32, 32, 64] } else { &[1, 2, 3, 3, 4] };
        let sorts =
            if shape.has_arrays_and_functions { &[Int, Bool, Array][..] } else { &[Int, Bool] };
        let any = one_of(random, sorts);
        let (operator, operands, sort): (_, &[Sort], _) = match random.u32(..30) {
            0..=3 => (one_of(random, &[Add, Sub]), &[Int, Int], Int),
            4 => (Neg, &[Int], Int),
            5..=9 => {
                let operator = one_of(random, &[Mul, Mul, DivFloor, ModFloor, DivTrunc, RemTrunc]);
                let a = self.pick(random, Int);
                let is_linear = !shape.has_products || random.bool();
                let b =
                    if is_linear { self.constant(random, shape) } else { self.pick(random, Int) };
                let result = self.push(Step::Operation(operator, vec![a, b]), Int);
                if random.u32(..4) == 0 {
                    let multiple = self.push(Step::Operation(Mul, vec![result, b]), Int);
                    self.push(Step::Operation(Sub, vec![a, multiple]), Int);
                }
                return;
            }
            10 | 11 => {
                let step =
                    Step::Wrap(one_of(random, widths), random.bool(), self.pick(random, Int));
                self.push(step, Int);
                return;
            }
            12 | 13 | 26.. if shape.has_bit_operations => {
                let op = one_of(random, &[BitOp::And, BitOp::Or, BitOp::Xor]);
                let (a, b) = (self.pick(random, Int), self.operand(random, shape, Int));
                self.push(Step::Bitwise(op, one_of(random, widths), a, b), Int);
                return;
            }
            14 | 15 if shape.has_arrays_and_functions => (Select, &[Array, Int], Int),
            16 | 17 if shape.has_arrays_and_functions => match random.u32(..6) {
                0 => (ConstantArray, &[Int], Array),
                _ => (Store, &[Array, Int, Int], Array),
            },
            18 | 19 if shape.has_arrays_and_functions => {
                let result = one_of(random, &[Int, Int, Bool, Array]);
                (Apply(result), &[one_of(random, &[Int, Int, any])], result)
            }
            20 | 21 => match random.u32(..5) {
                0 => (Not, &[Bool], Bool),
                1 => (Implies, &[Bool, Bool], Bool),
                _ => (one_of(random, &[All, Any]), &[Bool; 3][random.u32(..2) as usize..], Bool),
            },
            22 => (Ite, &[Bool, any, any], any),
            23 => (Eq, &[any, any], Bool),
            24 => {
                let (a, b) = (self.constant(random, shape), self.operand(random, shape, Int));
                let b = if random.bool() { self.constant(random, shape) } else { b };
                self.push(Step::Operation(Ite, vec![self.pick(random, Bool), a, b]), Int);
                return;
            }
            _ if random.u32(..4) == 0 => (Ite, &[Bool, Int, Int], Int),
            _ => (one_of(random, &[Eq, Le, Lt]), &[Int, Int], Bool),
        };
        let operands = operands.iter().map(|sort| self.operand(random, shape, *sort)).collect();
        self.push(Step::Operation(operator, operands), sort);
    }

    pub(crate) fn build(&self) -> Built {
        let mut terms = Terms::default();
        let bounds = Interval::new(FUNCTION_RESULTS.0, FUNCTION_RESULTS.1);
        let functions: BTreeMap<Sort, Symbol> = [Sort::Int, Sort::Bool, Sort::Array]
            .map(|sort| (sort, terms.declare("f", sort, bounds.clone())))
            .into();
        let mut results: Vec<Term> = Vec::new();
        for (step, sort) in &self.steps {
            results.push(match step {
                Step::Variable(bounds) => terms.variable("x", *sort, bounds.clone()),
                Step::ArrayVariable => terms.variable("a", *sort, Interval::ALL),
                Step::Constant(value) => terms.int(value.clone()),
                Step::Wrap(bits, signed, a) => terms.wrap(results[*a], *bits, *signed),
                Step::Bitwise(op, bits, a, b) => {
                    terms.bitwise(*op, *bits, results[*a], results[*b])
                }
                Step::Operation(operator, operands) => {
                    let t: Vec<Term> = operands.iter().map(|index| results[*index]).collect();
                    match operator {
                        Operator::Add => terms.add(t[0], t[1]),
                        Operator::Sub => terms.sub(t[0], t[1]),
                        Operator::Neg => terms.neg(t[0]),
                        Operator::Mul => terms.mul(t[0], t[1]),
                        Operator::DivFloor => terms.div_floor(t[0], t[1]),
                        Operator::ModFloor => terms.mod_floor(t[0], t[1]),
                        Operator::DivTrunc => terms.div_trunc(t[0], t[1]),
                        Operator::RemTrunc => terms.rem_trunc(t[0], t[1]),
                        Operator::Eq => terms.eq(t[0], t[1]),
                        Operator::Le => terms.le(t[0], t[1]),
                        Operator::Lt => terms.lt(t[0], t[1]),
                        Operator::Not => terms.not(t[0]),
                        Operator::All => terms.all(t),
                        Operator::Any => terms.any(t),
                        Operator::Implies => terms.implies(t[0], t[1]),
                        Operator::Ite => terms.ite(t[0], t[1], t[2]),
                        Operator::Select => terms.select(t[0], t[1]),
                        Operator::Store => terms.store(t[0], t[1], t[2]),
                        Operator::ConstantArray => terms.constant_array(t[0]),
                        Operator::Apply(result) => terms.apply(functions[result], &t),
                    }
                }
            });
        }
        Built { terms, results, functions }
    }

    /// The value of every step, and the same interpretation as a model. Arrays and functions are
    /// drawn from `random`.
    pub(crate) fn run(
        &self,
        built: &Built,
        inputs: &[IBig],
        random: &mut Rng,
    ) -> (Vec<Value>, Model) {
        let (mut values, mut model) = (Vec::<Value>::new(), Model::default());
        let mut results = BTreeMap::new();
        for (index, (step, sort)) in self.steps.iter().enumerate() {
            let value = match step {
                Step::Variable(_) => Value::Int(inputs[index].clone()),
                Step::ArrayVariable => random_value(random, Sort::Array),
                Step::Constant(value) => Value::Int(value.clone()),
                Step::Wrap(bits, signed, a) => {
                    let low = low_bits(int(&values[*a]), *bits);
                    let is_negative = *signed && &low >> (*bits as usize - 1) == IBig::ONE;
                    Value::Int(if is_negative { low - (IBig::ONE << *bits as usize) } else { low })
                }
                Step::Bitwise(op, bits, a, b) => {
                    let [a, b] = [a, b].map(|operand| low_bits(int(&values[*operand]), *bits));
                    Value::Int(match op {
                        BitOp::And => a & b,
                        BitOp::Or => a | b,
                        BitOp::Xor => a ^ b,
                    })
                }
                Step::Operation(operator, operands) => {
                    let operands: Vec<Value> =
                        operands.iter().map(|i| values[*i].clone()).collect();
                    compute(*operator, &operands).unwrap_or_else(|| {
                        let point = results.entry((*sort, operands.clone()));
                        let result = point.or_insert_with(|| random_value(random, *sort));
                        model.set_result(built.functions[sort], operands, result.clone());
                        result.clone()
                    })
                }
            };
            if let Step::Variable(_) | Step::ArrayVariable = step {
                model.set_value(built.results[index], value.clone());
            }
            values.push(value);
        }
        (values, model)
    }
}

/// The result of any operator but an uninterpreted one.
fn compute(operator: Operator, operands: &[Value]) -> Option<Value> {
    let number = |index: usize| int(&operands[index]);
    let holds = |value: &Value| *value == Value::Bool(true);
    let array = || match &operands[0] {
        Value::Array(array) => array,
        other => panic!("{other:?} is not an array"),
    };
    let quotient = |is_floor: bool| match (number(0), number(1)) {
        (_, b) if b.is_zero() => IBig::ZERO,
        (a, b) if is_floor => (a * b.signum()).div_euclid(b.clone().abs()),
        (a, b) => a / b,
    };
    Some(match operator {
        Operator::Add => Value::Int(number(0) + number(1)),
        Operator::Sub => Value::Int(number(0) - number(1)),
        Operator::Neg => Value::Int(-number(0)),
        Operator::Mul => Value::Int(number(0) * number(1)),
        Operator::DivFloor => Value::Int(quotient(true)),
        Operator::ModFloor => Value::Int(number(0) - quotient(true) * number(1)),
        Operator::DivTrunc => Value::Int(quotient(false)),
        Operator::RemTrunc => Value::Int(number(0) - quotient(false) * number(1)),
        Operator::Eq => Value::Bool(operands[0] == operands[1]),
        Operator::Le => Value::Bool(number(0) <= number(1)),
        Operator::Lt => Value::Bool(number(0) < number(1)),
        Operator::Not => Value::Bool(!holds(&operands[0])),
        Operator::All => Value::Bool(operands.iter().all(holds)),
        Operator::Any => Value::Bool(operands.iter().any(holds)),
        Operator::Implies => Value::Bool(!holds(&operands[0]) || holds(&operands[1])),
        Operator::Ite => operands[if holds(&operands[0]) { 1 } else { 2 }].clone(),
        Operator::Select => Value::Int(array().get(number(1)).clone()),
        Operator::Store => {
            let ArrayValue { default, mut entries } = array().clone();
            entries.insert(number(1).clone(), number(2).clone());
            Value::Array(ArrayValue::new(default, entries))
        }
        Operator::ConstantArray => {
            Value::Array(ArrayValue::new(number(0).clone(), BTreeMap::new()))
        }
        Operator::Apply(_) => return None,
    })
}

fn int(value: &Value) -> &IBig {
    match value {
        Value::Int(value) => value,
        other => panic!("{other:?} is not an integer"),
    }
}

fn low_bits(value: &IBig, bits: u32) -> IBig {
    value & ((IBig::ONE << bits as usize) - IBig::ONE)
}

fn one_of<T: Copy>(random: &mut Rng, choices: &[T]) -> T {
    choices[random.u32(..choices.len() as u32) as usize]
}

fn random_bounds(random: &mut Rng, is_wide: bool) -> Interval {
    if !is_wide {
        let lo = one_of(random, &[0, 0, -4, -4, -7, -1, 1]);
        return Interval::new(lo, lo + one_of(random, &[7, 7, 7, 5, 3, 1]));
    }
    match random.u32(..7) {
        0 => Interval::ALL,
        1 => Interval::at_least(0),
        2 => Interval::new(0, u32::MAX),
        3 => Interval::new(i64::MIN, i64::MAX),
        4 => Interval::new(0, u8::MAX),
        _ => Interval::new(i32::MIN, i32::MAX),
    }
}

fn random_value(random: &mut Rng, sort: Sort) -> Value {
    let mut small = || IBig::from(random.i32(FUNCTION_RESULTS.0..=FUNCTION_RESULTS.1));
    match sort {
        Sort::Int => Value::Int(small()),
        Sort::Bool => Value::Bool(small() > IBig::ONE),
        Sort::Array => {
            Value::Array(ArrayValue::new(small(), [(); 3].map(|()| (small(), small())).into()))
        }
    }
}

/// Up to five formulas of a random program, each perhaps negated.
pub(crate) fn random_goal(seed: u64, shape: Shape) -> (Terms, Vec<Term>) {
    let mut random = Rng::with_seed(seed);
    let program = Program::random(&mut random, shape);
    let Built { mut terms, results, .. } = program.build();
    let formulas = program.formulas().into_iter().map(|step| results[step]);
    let open = formulas.filter(|formula| ![Term::TRUE, Term::FALSE].contains(formula));
    let goal = open.take(5).map(|f| if random.bool() { terms.not(f) } else { f }).collect();
    (terms, goal)
}

/// A member of `bounds`, often at an end or near zero.
pub(crate) fn random_member(random: &mut Rng, bounds: &Interval) -> IBig {
    loop {
        let near = [&bounds.lo, &bounds.hi, &None][random.u32(..3) as usize].clone();
        let spread = if random.u32(..3) == 0 { random.u32(..64) } else { 61 };
        let value = near.unwrap_or_default() + (random.i64(..) >> spread);
        if bounds.contains(&value) {
            return value;
        }
    }
}
