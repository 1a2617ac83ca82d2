//! Interpretations of variables and functions, and the evaluation of terms in them.
//!
//! The evaluator defines what a term means. It shares no reasoning with the solver, whose every
//! model it checks.

use std::collections::BTreeMap;

use dashu_int::IBig;
use lockstep_budget::{Budget, Exhausted};
use rustc_hash::FxHashMap;

use crate::integer::bit_length;
use crate::{Node, Sort, Symbol, Term, Terms};

/// A total interpretation. Whatever was not set has the value nearest zero within its bounds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Model {
    variables: BTreeMap<Term, Value>,
    functions: BTreeMap<(Symbol, Vec<Value>), Value>,
}

/// The value of a term.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    /// Of a Boolean term.
    Bool(bool),
    /// Of an integer term.
    Int(IBig),
    /// Of an array.
    Array(ArrayValue),
}

impl Value {
    pub(crate) fn nearest_zero(terms: &Terms, term: Term) -> Self {
        match terms.sort(term) {
            Sort::Bool => Self::Bool(false),
            Sort::Int => Self::Int(terms.bounds(term).nearest_zero()),
            Sort::Array => Self::Array(ArrayValue::default()),
        }
    }
}

/// An array that has one value at all but finitely many indices.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ArrayValue {
    /// The value at every index that has no entry.
    pub default: IBig,
    /// Values by index. None equals the default, so equal arrays are equal structures.
    pub entries: BTreeMap<IBig, IBig>,
}

impl ArrayValue {
    /// The array with these entries, less those that equal the default.
    pub fn new(default: IBig, mut entries: BTreeMap<IBig, IBig>) -> Self {
        entries.retain(|_, value| *value != default);
        Self { default, entries }
    }

    /// The value at `index`.
    pub fn get(&self, index: &IBig) -> &IBig {
        self.entries.get(index).unwrap_or(&self.default)
    }
}

impl Model {
    /// Gives an integer variable a value, which must be within its bounds.
    pub fn set(&mut self, variable: Term, value: IBig) {
        self.set_value(variable, Value::Int(value));
    }

    /// Gives a variable a value of its sort.
    pub fn set_value(&mut self, variable: Term, value: Value) {
        self.variables.insert(variable, value);
    }

    /// Gives a function a result at one point.
    pub fn set_result(&mut self, function: Symbol, arguments: Vec<Value>, result: Value) {
        self.functions.insert((function, arguments), result);
    }

    /// The value of an integer term.
    pub fn int(&self, terms: &Terms, term: Term) -> IBig {
        self.evaluator(terms).int(term)
    }

    /// The value of a Boolean term.
    pub fn holds(&self, terms: &Terms, term: Term) -> bool {
        self.evaluator(terms).holds(term)
    }

    /// The value of an array.
    pub fn array(&self, terms: &Terms, term: Term) -> ArrayValue {
        self.evaluator(terms).array(term)
    }

    /// Evaluates many terms, and each subterm that they share only once.
    pub fn evaluator<'a>(&'a self, terms: &'a Terms) -> Evaluator<'a> {
        Evaluator { model: self, terms, known: FxHashMap::default() }
    }
}

/// A model with a cache of the values found so far.
pub struct Evaluator<'a> {
    model: &'a Model,
    terms: &'a Terms,
    known: FxHashMap<Term, Known>,
}

/// A write is not applied to a copy of its array, which would make a chain of them quadratic.
enum Known {
    Value(Value),
    Written { array: Term, index: Term, value: Term },
    SameAs(Term),
}

impl Evaluator<'_> {
    /// The value of an integer term.
    pub fn int(&mut self, term: Term) -> IBig {
        self.force(term);
        self.known_int(term).clone()
    }

    /// The value of a Boolean term.
    pub fn holds(&mut self, term: Term) -> bool {
        self.force(term);
        self.known_bool(term)
    }

    /// The value of an array.
    pub fn array(&mut self, term: Term) -> ArrayValue {
        self.force(term);
        self.known_array(term)
    }

    /// The value of a term of any sort.
    pub fn value(&mut self, term: Term) -> Value {
        self.force(term);
        self.known_value(term)
    }

    /// The value of a term, within a budget. Nested products can have values too large to compute.
    pub fn try_value(&mut self, term: Term, budget: &Budget) -> Result<Value, Exhausted> {
        self.evaluate(term, &|steps| budget.consume_steps(steps))?;
        Ok(self.known_value(term))
    }

    /// Makes `term` have `value`, whatever its subterms are. It must not be evaluated yet.
    pub(crate) fn assume(&mut self, term: Term, value: Value) {
        self.known.insert(term, Known::Value(value));
    }

    /// Whether all of `formulas` hold.
    pub(crate) fn try_all(
        &mut self,
        formulas: &[Term],
        budget: &Budget,
    ) -> Result<bool, Exhausted> {
        for formula in formulas {
            if self.try_value(*formula, budget)? == Value::Bool(false) {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn force(&mut self, term: Term) {
        let Ok(()) = self.evaluate::<std::convert::Infallible>(term, &|_| Ok(()));
    }

    fn evaluate<E>(
        &mut self,
        root: Term,
        consume_steps: &dyn Fn(u64) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            if self.known.contains_key(&term) {
                pending.pop();
                continue;
            }
            let (node, waiting) = (self.terms.node(term), pending.len());
            let is_missing = |child: &Term| !self.known.contains_key(child);
            match *node {
                Node::Ite(condition, ..) if is_missing(&condition) => pending.push(condition),
                Node::Ite(..) => pending.extend(Some(self.taken(node)).filter(is_missing)),
                _ => pending.extend(node.children().filter(is_missing)),
            }
            if pending.len() == waiting {
                consume_steps(self.cost(node))?;
                let known = self.compute(term);
                self.known.insert(term, known);
            }
        }
        Ok(())
    }

    fn taken(&self, choice: &Node) -> Term {
        let Node::Ite(condition, then, otherwise) = *choice else { unreachable!("not a choice") };
        if self.known_bool(condition) { then } else { otherwise }
    }

    fn cost(&self, node: &Node) -> u64 {
        let Node::Product(factors) = node else { return 2 + node.children().count() as u64 };
        let bits: u64 = factors.iter().map(|term| bit_length(self.known_int(*term)) as u64).sum();
        2 + (bits / 256).saturating_pow(2)
    }

    fn compute(&self, term: Term) -> Known {
        let int = |term: &Term| self.known_int(*term);
        let node = self.terms.node(term);
        Known::Value(match node {
            Node::Bool(value) => Value::Bool(*value),
            Node::Int(value) => Value::Int(value.clone()),
            Node::Variable(_) => self.or_default(self.model.variables.get(&term), term),
            Node::Apply(function, arguments) => {
                let point = arguments.iter().map(|term| self.known_value(*term)).collect();
                self.or_default(self.model.functions.get(&(*function, point)), term)
            }
            Node::Sum(linear) => {
                let summands = linear.summands.iter().map(|(term, k)| int(term) * k);
                Value::Int(summands.sum::<IBig>() + &linear.constant)
            }
            Node::Product(factors) => Value::Int(factors.iter().map(int).product()),
            Node::Quotient(rounding, a, b) => Value::Int(rounding.quotient(int(a), int(b))),
            Node::Remainder(rounding, a, b) => Value::Int(rounding.remainder(int(a), int(b))),
            Node::Bitwise(op, _, a, b) => Value::Int(op.apply(int(a), int(b))),
            Node::Ite(..) if self.terms.sort(term) == Sort::Array => {
                return Known::SameAs(self.taken(node));
            }
            Node::Ite(..) => self.known_value(self.taken(node)),
            Node::NonPositive(a) => Value::Bool(*int(a) <= IBig::ZERO),
            Node::IsZero(a) => Value::Bool(int(a).is_zero()),
            Node::Equal(a, b) => Value::Bool(self.known_value(*a) == self.known_value(*b)),
            Node::Not(a) => Value::Bool(!self.known_bool(*a)),
            Node::And(conjuncts) => Value::Bool(conjuncts.iter().all(|a| self.known_bool(*a))),
            Node::Select(array, index) => Value::Int(self.read(*array, int(index)).clone()),
            &Node::Store(array, index, value) => return Known::Written { array, index, value },
            Node::ConstantArray(value) => {
                Value::Array(ArrayValue::new(int(value).clone(), BTreeMap::new()))
            }
        })
    }

    fn or_default(&self, given: Option<&Value>, term: Term) -> Value {
        given.cloned().unwrap_or_else(|| Value::nearest_zero(self.terms, term))
    }

    fn known_value(&self, term: Term) -> Value {
        match &self.known[&term] {
            Known::Value(value) => value.clone(),
            _ => Value::Array(self.known_array(term)),
        }
    }

    fn known_int(&self, term: Term) -> &IBig {
        match &self.known[&term] {
            Known::Value(Value::Int(value)) => value,
            _ => unreachable!("not an integer"),
        }
    }

    fn known_bool(&self, term: Term) -> bool {
        match &self.known[&term] {
            Known::Value(Value::Bool(value)) => *value,
            _ => unreachable!("not a Boolean"),
        }
    }

    fn known_array(&self, term: Term) -> ArrayValue {
        let mut writes = Vec::new();
        let base = self.walk_writes(term, |index, value| {
            writes.push((index.clone(), value.clone()));
            None::<()>
        });
        let Err(base) = base else { unreachable!("the walk is never cut short") };
        let mut entries = base.entries.clone();
        entries.extend(writes.into_iter().rev());
        ArrayValue::new(base.default.clone(), entries)
    }

    fn read(&self, array: Term, target_index: &IBig) -> &IBig {
        self.walk_writes(array, |index, value| (index == target_index).then_some(value))
            .unwrap_or_else(|base| base.get(target_index))
    }

    /// Visits the writes from the last to the first, until one gives a result. If none does, the
    /// error is the array beneath them.
    fn walk_writes<'a, T>(
        &'a self,
        mut term: Term,
        mut visit: impl FnMut(&'a IBig, &'a IBig) -> Option<T>,
    ) -> Result<T, &'a ArrayValue> {
        loop {
            term = match &self.known[&term] {
                Known::Value(Value::Array(base)) => return Err(base),
                Known::Value(_) => unreachable!("not an array"),
                Known::SameAs(array) => *array,
                Known::Written { array, index, value } => {
                    match visit(self.known_int(*index), self.known_int(*value)) {
                        Some(result) => return Ok(result),
                        None => *array,
                    }
                }
            }
        }
    }
}
