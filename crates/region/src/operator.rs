//! C's binary operators on mathematical integers, where `None` is a value that is not known.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Operator {
    Or,
    And,
    BitOr,
    BitXor,
    BitAnd,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
}

impl Operator {
    /// Each with its spelling and precedence. A spelling comes before those that it starts with.
    pub(super) const ALL: [(&str, u8, Self); 18] = [
        ("||", 1, Self::Or),
        ("&&", 2, Self::And),
        ("|", 3, Self::BitOr),
        ("^", 4, Self::BitXor),
        ("&", 5, Self::BitAnd),
        ("==", 6, Self::Equal),
        ("!=", 6, Self::NotEqual),
        ("<<", 8, Self::ShiftLeft),
        (">>", 8, Self::ShiftRight),
        ("<=", 7, Self::LessOrEqual),
        (">=", 7, Self::GreaterOrEqual),
        ("<", 7, Self::Less),
        (">", 7, Self::Greater),
        ("+", 9, Self::Add),
        ("-", 9, Self::Subtract),
        ("*", 10, Self::Multiply),
        ("/", 10, Self::Divide),
        ("%", 10, Self::Remainder),
    ];

    pub(super) fn is_comparison(self) -> bool {
        use Operator::{Equal, Greater, GreaterOrEqual, Less, LessOrEqual, NotEqual};
        matches!(self, Equal | NotEqual | Less | LessOrEqual | Greater | GreaterOrEqual)
    }

    /// Either operand of `&&` or `||` can decide it, as a guard may be on either side in a region.
    pub(super) fn apply(self, left: Option<i128>, right: Option<i128>) -> Option<i128> {
        let either_is =
            |expected| [left, right].iter().flatten().any(|&operand| (operand != 0) == expected);
        match self {
            Self::And if either_is(false) => Some(0),
            Self::Or if either_is(true) => Some(1),
            _ => self.apply_to_known(left?, right?),
        }
    }

    fn apply_to_known(self, left: i128, right: i128) -> Option<i128> {
        let from_bool = |holds| Some(i128::from(holds));
        let shift = || u32::try_from(right.min(127)).ok();
        match self {
            Self::Or => from_bool(left != 0 || right != 0),
            Self::And => from_bool(left != 0 && right != 0),
            Self::BitOr => Some(left | right),
            Self::BitXor => Some(left ^ right),
            Self::BitAnd => Some(left & right),
            Self::Equal => from_bool(left == right),
            Self::NotEqual => from_bool(left != right),
            Self::Less => from_bool(left < right),
            Self::LessOrEqual => from_bool(left <= right),
            Self::Greater => from_bool(left > right),
            Self::GreaterOrEqual => from_bool(left >= right),
            Self::ShiftLeft => left.checked_mul(2_i128.checked_pow(shift()?)?),
            Self::ShiftRight => Some(left >> shift()?),
            Self::Add => left.checked_add(right),
            Self::Subtract => left.checked_sub(right),
            Self::Multiply => left.checked_mul(right),
            Self::Divide => left.checked_div(right),
            Self::Remainder => left.checked_rem(right),
        }
    }
}
