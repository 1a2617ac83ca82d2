//! Whether an input lies in a region of a report, and what to draw to show the region.
//!
//! Regions are read over unbounded integers. The arithmetic here has 128 bits and gives no answer
//! beyond them, so it is never wrong, and a page needs no big numbers.
//!
//! ```
//! use lockstep_region::{Inputs, Region};
//!
//! let region = Region::parse("p != 0 && 2 * p->x > 20")?;
//! let x = &region.inputs()[1];
//! assert_eq!((&*x.name, &*x.constants), ("p->x", &[10][..]));
//!
//! let mut point = Inputs::new();
//! x.set(&mut point, 11);
//! assert_eq!(region.contains(&point), Some(true));
//! # Ok::<(), lockstep_region::Error>(())
//! ```

mod constants;
mod input;
mod operator;
mod parser;

use std::fmt;

pub use input::{Input, Inputs};
use operator::Operator;

/// A condition on the inputs, ready to be evaluated many times.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Region {
    /// In postfix order, so that no walk of it recurses.
    code: Vec<Instruction>,
    inputs: Vec<Input>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Instruction {
    Number(i128),
    /// The input at this position.
    Input(usize),
    /// A cell such as `a[i]`. Each `None` in its path is an index that it takes from the stack.
    Cell(Vec<Option<String>>),
    Binary(Operator),
}

impl Region {
    /// Reads a C expression over inputs such as `x`, `*p`, `a[0]`, `a[i]`, `s.x` and `p->x`.
    ///
    /// # Errors
    ///
    /// If it is something else, or is too long or too deeply nested.
    pub fn parse(text: &str) -> Result<Self, Error> {
        let mut region = parser::parse(text)?;
        constants::collect(&region.code, &mut region.inputs);
        Ok(region)
    }

    /// The inputs that it mentions, in order. A cell such as `a[i]` is not one of them, but `i` is.
    pub fn inputs(&self) -> &[Input] {
        &self.inputs
    }

    /// Whether it holds at a point, where whatever is left out is zero. `None` if that hangs on a
    /// division by zero, on a number beyond 128 bits, or on an input that is not an integer.
    ///
    /// A region says nothing about an input that is set aside or dropped, and this cannot tell those.
    pub fn contains(&self, point: &Inputs) -> Option<bool> {
        let values: Vec<_> = self.inputs.iter().map(|input| input.get(point)).collect();
        let mut stack: Vec<Option<i128>> = Vec::with_capacity(8);
        for instruction in &self.code {
            let value = match instruction {
                Instruction::Number(number) => Some(*number),
                Instruction::Input(position) => values[*position],
                Instruction::Cell(path) => {
                    let mut indices = stack.drain(stack.len() - indices_in(path)..);
                    let mut index = || Some(indices.next()??.to_string());
                    let path: Option<Vec<_>> =
                        path.iter().map(|key| key.clone().or_else(&mut index)).collect();
                    path.and_then(|path| input::read(point, &path))
                }
                Instruction::Binary(operator) => {
                    let (right, left) = (stack.pop()?, stack.pop()?);
                    operator.apply(left, right)
                }
            };
            stack.push(value);
        }
        stack.pop()?.map(|value| value != 0)
    }
}

fn indices_in(path: &[Option<String>]) -> usize {
    path.iter().filter(|key| key.is_none()).count()
}

/// Why a text is not a region.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    /// The character where it stops being one, from 1.
    pub column: usize,
    /// What is wrong.
    pub message: &'static str,
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "column {} of the region: {}", self.column, self.message)
    }
}

impl std::error::Error for Error {}
