//! The crate on lowered pairs, with no engine. C tests need witnesses, so the facade's tests cover them.

mod comparing;
mod stepping;

use lockstep_ir::{Pair, Sides};

/// The versions of a `lockstep` block, and their pairs.
fn lower_block(block: &str) -> (Sides<String>, Vec<Pair>) {
    let example = lockstep_examples::read_block(block).expect(block);
    let texts = Sides { old: example.old, new: example.new };
    let prepared = lockstep_lower::prepare(texts.as_ref().map(String::as_str), &Default::default());
    (texts, prepared.expect(block).pairs)
}
