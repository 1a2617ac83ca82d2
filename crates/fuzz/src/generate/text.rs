//! Random text for standard input and for string arguments.

use fastrand::Rng;

const NUMBERS: [&[u8]; 8] = [b"1", b"3", b"0", b"-7", b"12", b"345", b"010", b"+5"];
/// What the conversions of `scanf` and `strtol` disagree on.
#[rustfmt::skip]
const EDGE_CASES: [&[u8]; 16] = [
    b"", b"", b"-", b"a", b"12ab", b"A", b"0x1f", b"0x", b"1.5", b"1e", b"nan", b"4294967297",
    b"99999999999999999999", b"-2147483648", b"\xff", b"\0",
];
const SEPARATORS: [&[u8]; 8] = [b" ", b" ", b"\n", b"\n", b",", b" , ", b"\t\n", b""];

/// Up to six tokens. The last separator is left out of half of the texts.
pub(crate) fn generate_text(rng: &mut Rng) -> Vec<u8> {
    let has_edge_cases = rng.bool();
    let mut pieces = Vec::new();
    for _ in 0..rng.u8(..7) {
        let tokens = if has_edge_cases && rng.bool() { &EDGE_CASES[..] } else { &NUMBERS };
        pieces.extend([tokens, &SEPARATORS].map(|choices| choices[rng.usize(..choices.len())]));
    }
    pieces.pop_if(|_| rng.bool());
    pieces.concat()
}
