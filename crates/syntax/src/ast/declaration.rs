//! Declarations and types (C11 6.7), with specifiers combined and declarators turned inside out.

use super::{Expr, Name};
use crate::Span;

/// `static int a = 1, *b;`
#[derive(Clone, Debug, PartialEq)]
pub struct Declaration {
    /// What the declarators share.
    pub specifiers: Specifiers,
    /// Empty in `struct s { ... };`.
    pub declarators: Vec<InitDeclarator>,
    /// Up to and including the `;`.
    pub span: Span,
}

/// One declared name and its initialiser.
#[derive(Clone, Debug, PartialEq)]
pub struct InitDeclarator {
    /// It has a name.
    pub declarator: Declarator,
    /// What follows `=`.
    pub initializer: Option<Initializer>,
}

/// All that comes before the declarators.
#[derive(Clone, Debug, PartialEq)]
pub struct Specifiers {
    /// The storage class, or `typedef`.
    pub storage: Option<Storage>,
    /// The type that declarators derive from.
    pub base: BaseType,
    /// The qualifiers of `base`.
    pub qualifiers: Qualifiers,
    /// GNU attributes, and the keywords that act like one: `inline`, `_Noreturn` (as `noreturn`),
    /// `_Alignas` (as `aligned`) and `_Thread_local` (as `thread_local`).
    pub attributes: Vec<Attribute>,
    /// All the specifiers.
    pub span: Span,
}

/// A storage class.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Storage {
    Typedef,
    Extern,
    Static,
    Auto,
    Register,
}

/// Type qualifiers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs)]
pub struct Qualifiers {
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    pub is_atomic: bool,
}

/// One attribute of an `__attribute__((...))` or `[[...]]`.
///
/// An assembler name, `int x asm("y")`, is the attribute `asm`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Attribute {
    /// The name, without surrounding underscores: `__pure__` is `pure`.
    pub text: String,
    /// The location of the name.
    pub span: Span,
    /// The tokens of each argument, joined by spaces.
    pub arguments: Vec<String>,
}

impl Attribute {
    pub(crate) fn new(name: &str, span: Span) -> Self {
        Self { text: name.to_owned(), span, arguments: Vec::new() }
    }
}

/// The type that the specifiers name.
#[derive(Clone, Debug, PartialEq)]
pub enum BaseType {
    /// `void`
    Void,
    /// `_Bool` or `bool`
    Bool,
    /// Any other integer type.
    Integer(IntegerType),
    /// A real floating type.
    Float(FloatType),
    /// `_Complex`
    Complex(FloatType),
    /// `va_list`
    VaList,
    /// A struct or union. `FILE` is `struct _IO_FILE`, which has no definition.
    Record(Box<RecordType>),
    /// An enumeration.
    Enum(Box<EnumType>),
    /// A typedef name of this file.
    Typedef(Name),
    /// `typeof(expression)`
    TypeOfExpr(Box<Expr>),
    /// `typeof(type)`, or the type in `_Atomic(type)`.
    TypeOfType(Box<TypeName>),
}

/// An integer type, however it was spelled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum IntegerType {
    Char,
    SignedChar,
    UnsignedChar,
    Short,
    UnsignedShort,
    Int,
    UnsignedInt,
    Long,
    UnsignedLong,
    LongLong,
    UnsignedLongLong,
    Int128,
    UnsignedInt128,
}

/// A real floating type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum FloatType {
    Float,
    Double,
    LongDouble,
}

/// `struct tag`, `struct tag { ... }` or `struct { ... }`, and the same for unions.
#[derive(Clone, Debug, PartialEq)]
pub struct RecordType {
    /// Struct or union.
    pub kind: RecordKind,
    /// The tag.
    pub tag: Option<Name>,
    /// Present in a definition.
    pub members: Option<Vec<MemberDeclaration>>,
    /// The attributes after the keyword and after the closing brace.
    pub attributes: Vec<Attribute>,
    /// The limit that `#pragma pack` sets at the closing brace, in bytes.
    pub max_member_alignment: Option<u8>,
    /// From the keyword to the tag or closing brace.
    pub span: Span,
}

/// Which keyword a [`RecordType`] has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum RecordKind {
    Struct,
    Union,
}

/// One line of a struct or union.
#[derive(Clone, Debug, PartialEq)]
pub enum MemberDeclaration {
    /// `int x, y : 3;`
    Fields {
        /// What the fields share.
        specifiers: Specifiers,
        /// Empty for an anonymous struct or union.
        fields: Vec<Field>,
    },
    /// `_Static_assert(...);`
    StaticAssert(StaticAssert),
}

/// One member of a struct or union.
#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    /// It has a name, unless this is a bit-field.
    pub declarator: Declarator,
    /// The width of a bit-field.
    pub width: Option<Expr>,
}

/// `enum tag`, `enum tag { ... }` or `enum { ... }`.
#[derive(Clone, Debug, PartialEq)]
pub struct EnumType {
    /// The tag.
    pub tag: Option<Name>,
    /// Present in a definition.
    pub enumerators: Option<Vec<Enumerator>>,
    /// The attributes after the keyword and after the closing brace.
    pub attributes: Vec<Attribute>,
    /// From the keyword to the tag or closing brace.
    pub span: Span,
}

/// `NAME` or `NAME = value`.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Enumerator {
    pub name: Name,
    pub value: Option<Expr>,
}

/// A name, and how its type is made from the base type.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Declarator {
    /// Absent in a type name and in an unnamed parameter.
    pub name: Option<Name>,
    /// To be applied to the base type in this order: `int *a[3]` has a pointer, then an array.
    pub derived: Vec<Derived>,
    /// The attributes inside and after the declarator.
    pub attributes: Vec<Attribute>,
    /// The whole declarator, or the specifiers where it is empty.
    pub span: Span,
}

/// One step from a type to a type made of it.
#[derive(Clone, Debug, PartialEq)]
pub enum Derived {
    /// `*`, with the qualifiers of the pointer itself.
    Pointer(Qualifiers),
    /// `&`, as in C++. The grammar accepts it wherever it accepts `*`.
    Reference,
    /// `[...]`
    Array {
        /// Absent in `[]` and `[*]`. It need not be constant.
        length: Option<Box<Expr>>,
        /// `[static 8]`
        is_static: bool,
        /// `[const 8]`
        qualifiers: Qualifiers,
    },
    /// `(...)`
    Function(Parameters),
}

/// A parameter list.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Parameters {
    /// Empty for `(void)`, `()` and `(...)`.
    pub list: Vec<Parameter>,
    /// Whether it ends in `...`.
    pub is_variadic: bool,
    /// Whether it is `()`, which in a prototype says nothing of the arguments.
    pub is_unspecified: bool,
}

/// One parameter, as written: arrays and functions have not decayed.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Parameter {
    pub specifiers: Specifiers,
    pub declarator: Declarator,
    pub span: Span,
}

/// A type in a cast, `sizeof` or the like. Its declarator has no name.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct TypeName {
    pub specifiers: Specifiers,
    pub declarator: Declarator,
    pub span: Span,
}

/// What gives an object its first value.
#[derive(Clone, Debug, PartialEq)]
pub enum Initializer {
    /// One expression.
    Expr(Expr),
    /// `{ ... }`
    List(InitializerList),
}

/// `{ 1, .x = 2, [3] = 4 }`, with braces exactly as written. It may be empty.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct InitializerList {
    pub items: Vec<InitializerItem>,
    pub span: Span,
}

/// One element of an [`InitializerList`].
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct InitializerItem {
    pub designators: Vec<Designator>,
    pub value: Initializer,
}

/// One step into an aggregate.
#[derive(Clone, Debug, PartialEq)]
pub enum Designator {
    /// `.name`
    Member(Name),
    /// `[index]`
    Index(Expr),
    /// `[first ... last]`
    Range(Expr, Expr),
}

/// `_Static_assert(condition, "message");`
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct StaticAssert {
    pub condition: Expr,
    pub message: Option<String>,
    pub span: Span,
}
