//! The parts of the language that a program may use. Each program gets a few, so that most stay
//! within what some engine can prove.

/// What a feature adds to a program, beside the rules that need it.
pub(crate) struct Feature {
    pub(crate) name: &'static str,
    /// How many programs in 100 have it.
    pub(super) chance: u32,
    pub(super) declarations: &'static str,
    /// What every function takes, what it passes on, and what it declares.
    pub(super) parameters: &'static str,
    pub(crate) arguments: &'static str,
    pub(super) locals: &'static str,
    /// What a `main` passes for those parameters, and what it prints after the call.
    pub(crate) samples: &'static str,
    pub(crate) results: &'static [&'static str],
}

pub(super) const fn feature(name: &'static str, chance: u32) -> Feature {
    Feature {
        name,
        chance,
        declarations: "",
        parameters: "",
        arguments: "",
        locals: "",
        samples: "",
        results: &[],
    }
}

pub(super) static FEATURES: [Feature; 19] = [
    feature("loops", 60),
    feature("recursion", 40),
    feature("products", 15),
    feature("bits", 15),
    feature("effects", 20),
    feature("helpers", 15),
    Feature { results: &["calls"], ..feature("state", 10) },
    Feature {
        declarations: "signed char g; short shelf[3];",
        results: &["g", "shelf[0]", "shelf[1]"],
        ..feature("globals", 30)
    },
    Feature { parameters: ", int w", arguments: ", w", samples: ", 9", ..feature("wide", 20) },
    Feature {
        locals: "int row[4] = { x, 1, y }, grid[2][2] = { { 1, x }, { y } };",
        ..feature("arrays", 20)
    },
    Feature {
        parameters: ", short *p, short *q",
        arguments: ", p, q",
        samples: ", cells + 8, cells + 9",
        results: &["cells[8]", "cells[9]", "cells[10]"],
        ..feature("pointers", 20)
    },
    Feature {
        parameters: ", const char text[]",
        arguments: ", text",
        samples: r#", "a1\xe9""#,
        ..feature("strings", 10)
    },
    Feature {
        declarations: "struct box { short width; signed char side[2]; };",
        parameters: ", struct box box",
        arguments: ", box",
        samples: ", (struct box){ 7, { -2, 3 } }",
        ..feature("structs", 10)
    },
    Feature {
        parameters: ", float f",
        arguments: ", f",
        samples: ", 2.75f",
        ..feature("floats", 10)
    },
    Feature { locals: "int *block = calloc(3, sizeof *block);", ..feature("heap", 8) },
    Feature {
        locals: "int spare = 4, *at = &a; struct link { int *to; } link = { &spare };",
        ..feature("cursors", 8)
    },
    Feature {
        declarations: "int sense(int); __attribute__((const)) int gauge(int); \
                       void notify(int); void fill(int *);",
        ..feature("externals", 12)
    },
    feature("input", 8),
    feature("kernels", 12),
];
