//! The typedef names of the standard headers, which are known with or without an `#include`.

use crate::Span;
use crate::ast::{BaseType, FloatType, IntegerType, Name, RecordKind, RecordType};

/// The type that a typedef name of the headers stands for.
pub(crate) fn find_typedef(name: &str, span: Span) -> Option<BaseType> {
    use IntegerType::*;
    let opaque = |tag: &str| {
        let tag = Some(Name { text: tag.to_owned(), span });
        BaseType::Record(Box::new(RecordType {
            kind: RecordKind::Struct,
            tag,
            members: None,
            attributes: vec![],
            max_member_alignment: None,
            span,
        }))
    };
    Some(BaseType::Integer(match name {
        "bool" => return Some(BaseType::Bool),
        "float_t" => return Some(BaseType::Float(FloatType::Float)),
        "double_t" => return Some(BaseType::Float(FloatType::Double)),
        "va_list" | "__builtin_va_list" => return Some(BaseType::VaList),
        "FILE" => return Some(opaque("_IO_FILE")),
        "jmp_buf" => return Some(opaque("__jmp_buf_tag")),
        "int8_t" | "int_least8_t" | "int_fast8_t" => SignedChar,
        "uint8_t" | "uint_least8_t" | "uint_fast8_t" | "u_int8_t" | "u_char" => UnsignedChar,
        "int16_t" | "int_least16_t" => Short,
        "uint16_t" | "uint_least16_t" | "u_int16_t" | "u_short" | "ushort" => UnsignedShort,
        "int32_t" | "int_least32_t" | "wchar_t" | "pid_t" | "sig_atomic_t" | "clockid_t" => Int,
        "char16_t" | "in_port_t" | "sa_family_t" => UnsignedShort,
        "char32_t" | "wint_t" | "uid_t" | "gid_t" | "useconds_t" | "socklen_t" | "in_addr_t" => {
            UnsignedInt
        }
        "suseconds_t" | "blksize_t" | "blkcnt_t" | "__clock_t" => Long,
        "dev_t" | "ino_t" | "nlink_t" | "nfds_t" | "rlim_t" => UnsignedLong,
        "uint32_t" | "uint_least32_t" | "u_int32_t" | "u_int" | "uint" | "mode_t" => UnsignedInt,
        "int64_t" | "int_least64_t" | "int_fast16_t" | "int_fast32_t" | "int_fast64_t"
        | "intmax_t" | "intptr_t" => Long,
        "ptrdiff_t" | "ssize_t" | "off_t" | "time_t" | "clock_t" => Long,
        "uint64_t" | "uint_least64_t" | "uint_fast16_t" | "uint_fast32_t" | "uint_fast64_t" => {
            UnsignedLong
        }
        "size_t" | "uintmax_t" | "uintptr_t" | "u_int64_t" | "u_long" | "ulong" => UnsignedLong,
        "__int128_t" => Int128,
        "__uint128_t" => UnsignedInt128,
        _ => return None,
    }))
}
