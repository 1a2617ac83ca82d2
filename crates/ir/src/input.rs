//! The queries to which every read of standard input, and `sscanf`, is lowered.
//!
//! A query is a pure function, so a prover may take it as uninterpreted: two versions that read the
//! same items then build the same terms. Its first argument is a *source*, which identifies a byte
//! string, and its second, if it has one, is an offset into that string. An offset greater than the
//! source's [length](InputQuery::Length) means that the end-of-file flag is set.

use crate::{Datum, Expr, Global, IntType, Object, Pair, Scalar};

/// A function of a source and an offset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InputQuery {
    /// `(source)`: the offset after the last byte.
    Length,
    /// `(source, offset)`: the byte at the offset, or 0 if there is none.
    Byte,
    /// `(source, offset)`: what skipping white space adds to the offset.
    Space,
    /// `(source, offset)`: the number of bytes in the item at the offset, or 0 if none matches.
    Size(InputItem),
    /// `(source, offset)`: the offset after an attempt to read the item, whether or not it matches.
    End(InputItem),
    /// `(source, offset)`: the value of a number that matches, as the given type.
    Value(InputItem, Scalar),
    /// `(source, offset, errno)`: the value of `errno` after that conversion.
    Errno(InputItem, Scalar),
    /// `(source, offset, byte)`: a source like the given one, but with `byte` at the offset.
    PushBack,
    /// `(source, byte)`: a source like the given one, with one more byte at its end.
    Append,
    /// `(source, ...)`: the source after an operation that is not modelled, such as `fseek`, whose
    /// effect depends on whether standard input is a pipe. The interpreter does not evaluate it.
    Seek,
}

/// What one read matches. A `width` is the maximum number of bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InputItem {
    /// An integer, as `%d`, `%i`, `%o`, `%u` or `%x` reads it.
    Integer {
        /// 8, 10 or 16, or 0 if the prefix decides.
        base: u32,
        /// The field width.
        width: Option<u32>,
    },
    /// A floating-point number, as `%f` reads it.
    Float {
        /// The field width.
        width: Option<u32>,
    },
    /// The longest run of bytes from a set: `%s`, `%[`, `%c`, or a literal character of a format.
    Run {
        /// The bytes that match.
        set: ByteSet,
        /// The field width.
        width: Option<u32>,
    },
    /// The bytes up to and including a delimiter. Its queries take two more arguments: the maximum
    /// number of bytes, and the delimiter, which is -1 if there is none.
    Line,
}

/// A set of bytes, as a bit mask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ByteSet([u32; 8]);

impl InputQuery {
    /// The source whose bytes are [`Inputs::stdin`](crate::Inputs::stdin).
    pub const STDIN_SOURCE: i64 = 0;
    /// The source that has no bytes.
    pub const EMPTY_SOURCE: i64 = 1;

    /// A name that no other query has.
    pub fn get_name(self) -> String {
        let format_type = |ty| match ty {
            Scalar::Int(IntType { bits, signed: true }) => format!("i{bits}"),
            Scalar::Int(IntType { bits, signed: false }) => format!("u{bits}"),
            _ => format!("f{}", 8 * ty.size()),
        };
        match self {
            Self::Length => "length".into(),
            Self::Byte => "byte".into(),
            Self::Space => "space".into(),
            Self::Size(item) => format!("{}_size", item.get_name()),
            Self::End(item) => format!("{}_end", item.get_name()),
            Self::Value(item, ty) => format!("{}_as_{}", item.get_name(), format_type(ty)),
            Self::Errno(item, ty) => format!("{}_errno_{}", item.get_name(), format_type(ty)),
            Self::PushBack => "push_back".into(),
            Self::Append => "append".into(),
            Self::Seek => "seek".into(),
        }
    }

    /// The type of the result.
    pub fn get_result_type(self) -> Scalar {
        match self {
            Self::Byte => Scalar::Int(IntType { bits: 8, signed: false }),
            Self::Space | Self::Size(_) => Scalar::Int(IntType::SIZE),
            Self::Value(_, ty) => ty,
            Self::Errno(..) => Scalar::Int(IntType::INT),
            Self::Length | Self::End(_) | Self::PushBack | Self::Append | Self::Seek => {
                Scalar::Int(IntType::LONG)
            }
        }
    }
}

impl InputItem {
    /// One byte of any value, as `getchar` and `%c` read it.
    pub const BYTE: Self = Self::Run { set: ByteSet::ALL, width: Some(1) };

    /// The maximum number of bytes, if the item has one.
    pub fn get_width(self) -> Option<u32> {
        match self {
            Self::Integer { width, .. } | Self::Float { width } | Self::Run { width, .. } => width,
            Self::Line => None,
        }
    }

    /// Whether it is an integer or a floating-point number.
    pub fn is_number(self) -> bool {
        matches!(self, Self::Integer { .. } | Self::Float { .. })
    }

    /// Text that this item reads as `number`.
    pub fn format_number(self, number: &Datum) -> String {
        match (number, self) {
            (Datum::Int(integer), Self::Integer { base: 8, .. }) => format!("{integer:o}"),
            (Datum::Int(integer), Self::Integer { base: 16, .. }) => format!("{integer:x}"),
            (Datum::Int(integer), _) => integer.to_string(),
            (&Datum::Float(float), _) => {
                let text = format!("{float:?}").to_lowercase();
                text.strip_suffix(".0").unwrap_or(&text).to_owned()
            }
            _ => "0".into(),
        }
    }

    fn get_name(self) -> String {
        let kind = match self {
            Self::Integer { base, .. } => format!("base{base}"),
            Self::Float { .. } => "float".into(),
            Self::Run { set: ByteSet::ALL, .. } => "bytes".into(),
            Self::Run { set: ByteSet::NON_SPACE, .. } => "word".into(),
            Self::Run { set, .. } => {
                format!("set_{}", set.0.map(|mask| format!("{mask:x}")).join("_"))
            }
            Self::Line => "line".into(),
        };
        self.get_width().map_or(kind.clone(), |width| format!("{kind}_width{width}"))
    }
}

impl ByteSet {
    /// Every byte.
    pub const ALL: Self = Self([u32::MAX; 8]);
    /// Every byte for which `isspace` is false in the "C" locale.
    pub const NON_SPACE: Self = {
        let mut masks = [u32::MAX; 8];
        masks[0] = !(0b11111 << b'\t');
        masks[1] = !1;
        Self(masks)
    };

    /// The bytes for which `is_member` holds.
    pub fn from_predicate(is_member: impl Fn(u8) -> bool) -> Self {
        let mut masks = [0; 8];
        for byte in (0..=u8::MAX).filter(|&byte| is_member(byte)) {
            masks[usize::from(byte / 32)] |= 1 << (byte % 32);
        }
        Self(masks)
    }

    /// Whether `byte` is in the set.
    pub fn contains(self, byte: u8) -> bool {
        self.0[usize::from(byte / 32)] >> (byte % 32) & 1 == 1
    }
}

impl Global {
    /// The name of the hidden `long` that holds the offset of the next byte of standard input.
    pub const INPUT_OFFSET: &str = "*stdin";
    /// The name of the hidden `long` that holds the source of standard input.
    pub const INPUT_SOURCE: &str = "stdin->source";

    /// Whether it is one of the two hidden globals that hold the state of standard input.
    pub fn is_input_state(&self) -> bool {
        [Self::INPUT_OFFSET, Self::INPUT_SOURCE].contains(&&*self.name)
    }
}

impl Pair {
    /// Whether either entry can reach an operation on standard input.
    pub fn reads_stdin(&self) -> bool {
        // Every operation starts by loading the state into a temporary.
        self.reached_functions().any(|(program, function)| {
            function.expressions().any(|expression| {
                matches!(expression, Expr::Load(_, address)
                    if matches!(address.base_object(), Some(Object::Global(id))
                        if program.globals[id].is_input_state()))
            })
        })
    }
}
