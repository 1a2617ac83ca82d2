//! The floats that stand along one side of a picture of the inputs.
//!
//! There are too many to show a run of them, so an axis has those at which code tends to go wrong.
//! A float is kept as its literal, which only the worker reads exactly.

use crate::order;

/// What an input is when it is left out.
pub const ZERO: &str = "0.0";

/// Each is a distinct `float`, and so also a distinct `double`.
const LANDMARKS: [&str; 16] = [
    "-inf", "-1e30", "-1e3", "-1.0", "-0.5", "-1e-30", "-0.0", ZERO, "1e-30", "0.1", "0.5", "1.0",
    "1e3", "1e30", "inf", "nan",
];

/// The landmarks and some more floats, in rising order with `nan` last. Those keep their literal.
pub fn axis<'a>(more: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    let all = more.into_iter().chain(LANDMARKS).filter_map(|text| Some((rank(text)?, text)));
    order::distinct(all.collect(), |entry| entry.0)
        .into_iter()
        .map(|entry| entry.1.to_owned())
        .collect()
}

/// Where a number stands among the floats, give or take its last bit. `None` if it is no number.
pub fn rank(literal: &str) -> Option<i128> {
    let number: f64 = match literal {
        "inf" => f64::INFINITY,
        "-inf" => f64::NEG_INFINITY,
        "nan" => return Some(i128::MAX),
        // The exact reader of the standard library would add 14 kB to the download.
        _ => serde_json::from_str(literal).ok()?,
    };
    let size = i128::from(number.abs().to_bits());
    Some(if number.is_sign_negative() { -1 - size } else { size })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_landmarks_rise_and_others_find_their_places() {
        assert_eq!(axis([]), LANDMARKS);
        let axis = axis(["2.5", "1", "none"]);
        assert_eq!(
            (&axis[10..14], axis.len()),
            (&["0.5", "1", "2.5", "1e3"].map(String::from)[..], 17)
        );
    }
}
