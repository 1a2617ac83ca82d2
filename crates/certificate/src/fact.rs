//! The language of invariants: plain data that names no term, so that it means the same to anyone.

use dashu_int::IBig;

use crate::{CallId, Operation};

/// A statement about the members of a node or a contract.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fact {
    /// `p = 0`.
    Zero(Polynomial),
    /// `p ≤ 0`.
    NonPositive(Polynomial),
    /// `p` is a multiple of a positive number.
    Multiple(Polynomial, IBig),
    /// Two arrays are equal at every index.
    SameArray(Quantity, Quantity),
    /// The opposite of a fact.
    Not(Box<Fact>),
    /// Every one of some facts.
    All(Vec<Fact>),
    /// If the first holds, so does the second.
    If(Box<Fact>, Box<Fact>),
    /// A fact that holds for every integer as [`Quantity::Index`]. It is instantiated at the indices
    /// at which a query reads the array of the trigger or, without one, any array in the fact.
    ForAll(Box<Fact>, Option<Box<Quantity>>),
}

/// A sum of products, each with its coefficient. The empty product is 1.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Polynomial(pub Vec<(Vec<Quantity>, IBig)>);

/// A value that a fact can speak of. A Boolean is 0 or 1. A first number is a member's position.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Quantity {
    /// An input of a member, as it was when the run made the call.
    Start(usize, usize),
    /// That input in the present iteration, or in the present call of a recursion.
    Now(usize, usize),
    /// In a contract, an output of a member.
    Output(usize, usize),
    /// In a contract, whether a member faults.
    Faults(usize),
    /// Whether a loop has overflowed so far, or a member of a contract does at all.
    Overflows(usize),
    /// An element of an array.
    Element(Box<Quantity>, Polynomial),
    /// What a call of a function would do, were some of its arguments others.
    GhostCall(CallId, Vec<Option<Polynomial>>, GhostCall),
    /// The variable of the enclosing [`Fact::ForAll`].
    Index,
    /// In a node, how often its edge has been taken so far.
    Iterations,
    /// In a node, the array that holds at index `t` an input of a member after `t` edges.
    History(usize, usize),
    /// A quantity of the node at a position of [`closed_nodes`](crate::Derivation::get_closed_nodes),
    /// in its last state.
    Earlier(usize, Box<Quantity>),
    /// The first value if the fact holds, and otherwise the second.
    Choice(Box<Fact>, [Polynomial; 2]),
    /// An operation on integers.
    Operation(Box<Operation>, Vec<Polynomial>),
}

/// What is asked about a call that the run may never make.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum GhostCall {
    /// Whether it finishes, with no overflow and no false assumption. If not, the rest is unknown.
    IsRegular,
    /// Whether it faults.
    Faults,
    /// One of its outputs.
    Output(usize),
}

impl Fact {
    /// That this fact does not hold.
    pub fn negated(self) -> Self {
        match self {
            Self::Not(fact) => *fact,
            _ => Self::Not(Box::new(self)),
        }
    }

    /// That this fact holds wherever a condition does.
    pub fn given(self, condition: Self) -> Self {
        Self::If(Box::new(condition), Box::new(self))
    }

    /// Whether proving it takes instances of quantified facts or of the laws of powers, so that it is
    /// best proved on its own.
    pub fn needs_instances(&self) -> bool {
        self.is_quantified()
            || self.has_quantity(&|quantity| match quantity {
                Quantity::Operation(operation, _) => matches!(**operation, Operation::Power(_)),
                _ => matches!(quantity, Quantity::Earlier(..)),
            })
    }

    fn is_quantified(&self) -> bool {
        match self {
            Self::ForAll(..) => true,
            Self::Not(fact) => fact.is_quantified(),
            Self::All(facts) => facts.iter().any(Self::is_quantified),
            Self::If(condition, fact) => condition.is_quantified() || fact.is_quantified(),
            Self::Zero(_) | Self::NonPositive(_) | Self::Multiple(..) | Self::SameArray(..) => {
                false
            }
        }
    }

    /// Whether `predicate` holds of a quantity in it, at any depth but within [`Quantity::Earlier`].
    pub fn has_quantity(&self, predicate: &dyn Fn(&Quantity) -> bool) -> bool {
        match self {
            Self::Zero(sum) | Self::NonPositive(sum) | Self::Multiple(sum, _) => {
                sum.has_quantity(predicate)
            }
            Self::SameArray(left, right) => {
                left.has_quantity(predicate) || right.has_quantity(predicate)
            }
            Self::Not(fact) | Self::ForAll(fact, _) => fact.has_quantity(predicate),
            Self::All(facts) => facts.iter().any(|fact| fact.has_quantity(predicate)),
            Self::If(condition, fact) => {
                condition.has_quantity(predicate) || fact.has_quantity(predicate)
            }
        }
    }
}

impl Quantity {
    /// The element of this array at `index`.
    pub fn at(self, index: Polynomial) -> Self {
        Self::Element(Box::new(self), index)
    }

    fn has_quantity(&self, predicate: &dyn Fn(&Self) -> bool) -> bool {
        let is_in = |sum: &Polynomial| sum.has_quantity(predicate);
        predicate(self)
            || match self {
                Self::Element(array, index) => array.has_quantity(predicate) || is_in(index),
                Self::GhostCall(_, arguments, _) => arguments.iter().flatten().any(is_in),
                Self::Choice(condition, values) => {
                    condition.has_quantity(predicate) || values.iter().any(is_in)
                }
                Self::Operation(_, operands) => operands.iter().any(is_in),
                _ => false,
            }
    }
}

impl Polynomial {
    /// A constant.
    pub fn constant(value: impl Into<IBig>) -> Self {
        Self::default().plus(Vec::new(), value.into())
    }

    /// This polynomial with one more product, in order and with like products merged.
    pub fn plus(mut self, mut product: Vec<Quantity>, coefficient: IBig) -> Self {
        product.sort();
        match self.0.binary_search_by(|(other, _)| other.cmp(&product)) {
            Ok(position) => self.0[position].1 += coefficient,
            Err(position) => self.0.insert(position, (product, coefficient)),
        }
        self.0.retain(|(_, coefficient)| !coefficient.is_zero());
        self
    }

    /// This polynomial less another.
    pub fn minus(self, other: &Self) -> Self {
        self.plus_multiple(other, &IBig::NEG_ONE)
    }

    /// This polynomial plus `factor` times another.
    pub fn plus_multiple(self, other: &Self, factor: &IBig) -> Self {
        other.0.iter().fold(self, |sum, (product, own)| sum.plus(product.clone(), own * factor))
    }

    /// This polynomial multiplied by `factor`.
    pub fn times(&self, factor: &Quantity) -> Self {
        self.0.iter().fold(Self::default(), |sum, (product, coefficient)| {
            sum.plus([product, std::slice::from_ref(factor)].concat(), coefficient.clone())
        })
    }

    fn has_quantity(&self, predicate: &dyn Fn(&Quantity) -> bool) -> bool {
        self.quantities().any(|quantity| quantity.has_quantity(predicate))
    }

    /// The quantities that it names, once for each use.
    pub fn quantities(&self) -> impl Iterator<Item = &Quantity> {
        self.0.iter().flat_map(|(product, _)| product)
    }
}

impl From<Quantity> for Polynomial {
    fn from(quantity: Quantity) -> Self {
        Self(vec![(vec![quantity], IBig::ONE)])
    }
}
