//! The `argv` of a witness.

use lockstep_ir::{Datum, Inputs, Pair};

use crate::stdin::decode_latin1;

/// The arguments of `main`, unless the entry has none or the witness does not depend on them.
pub(crate) fn format_argv(pair: &Pair, inputs: &Inputs) -> Option<Vec<String>> {
    let [Datum::Int(count), strings, ..] = &inputs.values[..] else { return None };
    let count = i64::try_from(count).ok().filter(|_| pair.has_command_line())?;
    let format_argument = |index: i64| {
        let string = get_element(strings, index);
        let bytes = (0..).map_while(|index| match get_element(string, index) {
            Datum::Int(code) => i64::try_from(code).ok().filter(|&code| code != 0),
            _ => None,
        });
        decode_latin1(&bytes.map(|code| code as u8).collect::<Vec<_>>())
    };
    (count > 1 || pair.loads_input_pointer()).then(|| (0..count).map(format_argument).collect())
}

fn get_element(array: &Datum, index: i64) -> &Datum {
    match array {
        Datum::Elements(elements) => elements.get(&index).unwrap_or(const { &Datum::Zero }),
        _ => const { &Datum::Zero },
    }
}
