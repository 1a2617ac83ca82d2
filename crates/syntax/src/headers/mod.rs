//! What gcc 12 and the headers of glibc 2.36 define on x86-64 Linux.
//!
//! There is no header text. An `#include` adds its header to an [`IncludedHeaders`] set, and the
//! preprocessor looks a name up in a generated table only if the file has not defined it. The
//! parser resolves typedef names, and lowering knows library functions by name.

mod features;
mod table;
mod typedefs;

use std::sync::LazyLock;

pub(crate) use features::{get_attribute_version, has_builtin};
pub(crate) use table::Replacement;
pub(crate) use typedefs::find_typedef;

/// The headers whose constants a snippet may use without an `#include`.
const IMPLICIT_HEADERS: &str = "assert.h errno.h fcntl.h float.h inttypes.h limits.h math.h \
    signal.h stdalign.h stdarg.h stdbool.h stddef.h stdio.h stdlib.h sys/stat.h time.h unistd.h";

/// The headers that ordinary code can use without a struct or typedef that the front end lacks.
const FULLY_MODELLED_HEADERS: &str = "assert.h complex.h ctype.h endian.h errno.h float.h \
    inttypes.h iso646.h limits.h math.h setjmp.h stdalign.h stdarg.h stdbool.h stddef.h stdint.h \
    stdio.h stdlib.h stdnoreturn.h string.h strings.h sys/types.h time.h";

/// A built-in header, as its index in the table.
#[derive(Clone, Copy)]
pub(crate) struct Header(usize);

/// A choice of feature test macros for which the table has glibc's exact definitions.
#[derive(Clone, Copy)]
pub(crate) enum Dialect {
    Default,
    Gnu,
    Posix1990,
    Posix1993,
    Posix2001,
    Posix2008,
    XOpen500,
    XOpen600,
    XOpen700,
}

/// The built-in headers that a file has included.
#[derive(Clone, Copy)]
pub(crate) struct IncludedHeaders {
    /// Bit `i` stands for `Header(i)`. The bit after the last header stands for the compiler.
    headers: u128,
    /// The bit of the selected [`Dialect`], or all bits if the file selects none of them.
    dialects: u16,
}

/// A macro of the compiler or of an included header.
#[derive(Clone, Copy)]
pub(crate) struct StandardMacro {
    pub(crate) replacement: Replacement,
    /// False if only some of the possible dialects define it.
    pub(crate) is_certain: bool,
    /// Whether the header defines it under `#ifndef`, so that an earlier definition survives.
    pub(crate) is_guarded: bool,
    /// Whether several headers have their own `#define` of it.
    pub(crate) is_repeated: bool,
}

impl Header {
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        table::get_header_names().iter().position(|known| *known == name).map(Self)
    }

    /// Whether the front end knows the header's types, and not only its macros.
    pub(crate) fn is_fully_modelled(self) -> bool {
        FULLY_MODELLED_HEADERS.split(' ').any(|name| name == table::get_header_names()[self.0])
    }
}

impl Default for IncludedHeaders {
    /// No header, which leaves the compiler's predefined macros.
    fn default() -> Self {
        Self { headers: 1 << table::get_header_names().len(), dialects: 1 }
    }
}

impl IncludedHeaders {
    /// The set in which a name is looked up when gcc would reject it as undeclared.
    pub(crate) fn implicit() -> Self {
        static IMPLICIT: LazyLock<IncludedHeaders> = LazyLock::new(|| {
            let headers = IMPLICIT_HEADERS.split(' ').filter_map(Header::from_name);
            headers.fold(IncludedHeaders::default(), IncludedHeaders::with_header)
        });
        *IMPLICIT
    }

    pub(crate) fn with_header(self, header: Header) -> Self {
        Self { headers: self.headers | 1 << header.0, ..self }
    }

    pub(crate) fn with_only_header(self, header: Header) -> Self {
        Self { headers: 1 << header.0, ..self }
    }

    /// Selects `dialect`. `None` means feature test macros that the table does not cover.
    pub(crate) fn with_dialect(self, dialect: Option<Dialect>) -> Self {
        let all_dialects = (2 << Dialect::XOpen700 as u16) - 1;
        Self { dialects: dialect.map_or(all_dialects, |dialect| 1 << dialect as u16), ..self }
    }

    pub(crate) fn contains(self, header: Header) -> bool {
        self.headers >> header.0 & 1 == 1
    }

    pub(crate) fn find_macro(self, name: &str) -> Option<StandardMacro> {
        let (mut found, mut defining_dialects) = (None::<StandardMacro>, 0);
        for entry in table::find_entries(name) {
            let dialects = entry.get_dialects(self.headers) & self.dialects;
            if dialects == 0 {
                continue;
            }
            defining_dialects |= dialects;
            found = Some(StandardMacro {
                // Two definitions apply, and the table does not say which comes last.
                replacement: found.map_or(entry.replacement, |_| entry.replacement.to_opaque()),
                is_certain: defining_dialects == self.dialects,
                is_guarded: entry.is_guarded,
                is_repeated: entry.is_repeated,
            });
        }
        found
    }
}

/// Whether some built-in header defines the macro `name` in some dialect.
pub(crate) fn is_standard_macro(name: &str) -> bool {
    table::find_entries(name).next().is_some()
}

/// Whether `name` stands for a constant in a file that neither declares it nor includes its header.
pub(crate) fn is_implicit_constant(name: &str) -> bool {
    let replacement = IncludedHeaders::implicit().find_macro(name).map(|found| found.replacement);
    matches!(
        replacement,
        Some(Replacement::Exact(text) | Replacement::Equivalent(text))
            if text.starts_with(' ') && text.trim() != name
    )
}
