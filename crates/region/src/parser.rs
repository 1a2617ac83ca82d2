//! From the text of a region to postfix code, by precedence climbing.
//!
//! Only brackets and prefix operators nest the parser without bound, and they are counted.

use super::{Error, Input, Instruction, Operator, Region};

const MAX_REGION_BYTES: usize = 1 << 16;
const MAX_NESTING_DEPTH: u32 = 64;
/// The keys on the way to one cell.
const MAX_PATH_LENGTH: usize = 64;

pub(super) fn parse(text: &str) -> Result<Region, Error> {
    let region = Region { code: Vec::new(), inputs: Vec::new() };
    let mut parser = Parser { text, at: 0, nesting: 0, region };
    if text.len() > MAX_REGION_BYTES {
        return Err(parser.error("it is too long"));
    }
    let operand = parser.expression(0)?;
    parser.load(operand);
    if parser.rest().is_empty() {
        Ok(parser.region)
    } else {
        Err(parser.error("expected an operator"))
    }
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    nesting: u32,
    region: Region,
}

enum Operand {
    /// Its code has been emitted.
    Value,
    /// An input that may yet be indexed, so only the code of its indices has been emitted.
    AccessPath { path: Vec<Option<String>>, start: usize, end: usize },
}

impl<'a> Parser<'a> {
    /// An expression whose operators all have a precedence above `floor`.
    fn expression(&mut self, floor: u8) -> Result<Operand, Error> {
        let mut left = self.unary()?;
        while let rest = self.rest()
            && let Some((spelling, precedence, operator)) =
                Operator::ALL.into_iter().find(|(spelling, ..)| rest.starts_with(spelling))
            && precedence > floor
        {
            self.load(left);
            self.at += spelling.len();
            let right = self.expression(precedence)?;
            self.load(right);
            self.region.code.push(Instruction::Binary(operator));
            left = Operand::Value;
        }
        Ok(left)
    }

    fn unary(&mut self) -> Result<Operand, Error> {
        if self.nesting == MAX_NESTING_DEPTH {
            return Err(self.error("it is nested too deeply"));
        }
        self.nesting += 1;
        let start = self.text.len() - self.rest().len();
        let operand = if self.eat("*") {
            let pointer = self.unary()?;
            self.extend(pointer, start, Some("0".into()))
        } else if self.eat("-") {
            self.prefix(Operator::Multiply, -1)
        } else if self.eat("+") {
            self.prefix(Operator::Multiply, 1)
        } else if self.eat("~") {
            self.prefix(Operator::BitXor, -1)
        } else if self.eat("!") {
            self.prefix(Operator::Equal, 0)
        } else {
            self.postfix(start)
        };
        self.nesting -= 1;
        operand
    }

    /// Each prefix operator is a binary one with a fixed right operand.
    fn prefix(&mut self, operator: Operator, right: i128) -> Result<Operand, Error> {
        let operand = self.unary()?;
        self.load(operand);
        let code = &mut self.region.code;
        if let Some(Instruction::Number(number)) = code.last_mut()
            && let Some(folded) = operator.apply(Some(*number), Some(right))
        {
            *number = folded;
        } else {
            code.extend([Instruction::Number(right), Instruction::Binary(operator)]);
        }
        Ok(Operand::Value)
    }

    fn postfix(&mut self, start: usize) -> Result<Operand, Error> {
        let mut operand = self.primary(start)?;
        loop {
            let key = if self.eat("[") {
                self.index()?
            } else if self.eat("->") {
                operand = self.extend(operand, start, Some("0".into()))?;
                Some(self.name()?)
            } else if self.eat(".") {
                Some(self.name()?)
            } else {
                return Ok(operand);
            };
            operand = self.extend(operand, start, key)?;
        }
    }

    fn primary(&mut self, start: usize) -> Result<Operand, Error> {
        if self.eat("(") {
            let inner = self.expression(0)?;
            return if self.eat(")") { Ok(inner) } else { Err(self.error("expected `)`")) };
        }
        if !self.rest().starts_with(|first: char| first.is_ascii_digit()) {
            return Ok(Operand::AccessPath { path: vec![Some(self.name()?)], start, end: self.at });
        }
        let word = self.word();
        let (digits, radix) = match word.strip_prefix("0x") {
            Some(digits) => (digits, 16),
            None => (word, if word.starts_with('0') { 8 } else { 10 }),
        };
        let number = i128::from_str_radix(digits, radix);
        let number = number.map_err(|_| self.error("expected an integer of at most 127 bits"))?;
        self.at += word.len();
        self.region.code.push(Instruction::Number(number));
        Ok(Operand::Value)
    }

    /// The key of a constant index. Any other is left on the stack.
    fn index(&mut self) -> Result<Option<String>, Error> {
        let index = self.expression(0)?;
        self.load(index);
        if !self.eat("]") {
            return Err(self.error("expected `]`"));
        }
        let Some(&Instruction::Number(number)) = self.region.code.last() else { return Ok(None) };
        self.region.code.pop();
        Ok(Some(number.to_string()))
    }

    fn extend(&self, base: Operand, start: usize, key: Option<String>) -> Result<Operand, Error> {
        match base {
            Operand::AccessPath { mut path, .. } if path.len() < MAX_PATH_LENGTH => {
                path.push(key);
                Ok(Operand::AccessPath { path, start, end: self.at })
            }
            Operand::AccessPath { .. } => Err(self.error("it is nested too deeply")),
            Operand::Value => Err(self.error("only an input has cells and fields")),
        }
    }

    fn load(&mut self, operand: Operand) {
        let Operand::AccessPath { path, start, end } = operand else { return };
        let Region { code, inputs } = &mut self.region;
        let Some(path) = path.iter().cloned().collect::<Option<Vec<_>>>() else {
            return code.push(Instruction::Cell(path));
        };
        let position = inputs.iter().position(|input| input.path == path).unwrap_or_else(|| {
            let name = self.text[start..end].trim_end().to_owned();
            inputs.push(Input { name, path, constants: Vec::new() });
            inputs.len() - 1
        });
        code.push(Instruction::Input(position));
    }

    fn name(&mut self) -> Result<String, Error> {
        let word = self.word();
        if word.is_empty() || word.starts_with(|first: char| first.is_ascii_digit()) {
            return Err(self.error("expected a name or a number"));
        }
        self.at += word.len();
        Ok(word.to_owned())
    }

    /// A `#` tells apart two inputs of one name.
    fn word(&mut self) -> &'a str {
        let is_in_word = |character: char| {
            character.is_ascii_alphanumeric() || "_$#".contains(character) || !character.is_ascii()
        };
        self.rest().split(|character| !is_in_word(character)).next().unwrap_or_default()
    }

    fn eat(&mut self, token: &str) -> bool {
        let is_next = self.rest().starts_with(token);
        self.at += if is_next { token.len() } else { 0 };
        is_next
    }

    fn rest(&mut self) -> &'a str {
        let rest = self.text[self.at..].trim_ascii_start();
        self.at = self.text.len() - rest.len();
        rest
    }

    fn error(&self, message: &'static str) -> Error {
        Error { column: self.text[..self.at].chars().count() + 1, message }
    }
}
