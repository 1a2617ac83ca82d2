//! Regions are parsed and evaluated as C would, over unbounded integers.

use fastrand::Rng;
use lockstep_region::{Inputs, Region};
use serde_json::json;

fn point() -> Inputs {
    serde_json::from_value(json!({
        "x": "-7", "i": "1", "big": "9223372036854775807", "real": "0.5", "null": null, "f.count": "4",
        "a": { "-1": "5", "1": "6" }, "s": { "w": "2" }, "p": { "0": { "x": "3", "next": {} } },
    }))
    .unwrap()
}

fn holds(text: &str) -> Option<bool> {
    Region::parse(text).unwrap().contains(&point())
}

#[test]
fn operators_are_cs_on_unbounded_integers() {
    for text in [
        "x / 2 == -3 && x % 2 == -1 && x >> 1 == -4 && x << 2 == -28 && x >> 500 == -1",
        "(x & 3) == 1 && (x | 2) == -5 && (x ^ -1) == 6 && ~x == 6 && -x == +7",
        "1 + 2 * 3 == 7 && 9 - 3 - 2 == 4 && 1 << 1 + 1 == 4 && 0x10 == 020",
        "(1 | 2 ^ 3 & 1) == 3 && (2 & 2 == 2) == 0 && 1 < 2 == 1 && (1 || 0 && 0)",
        "!0 && !!x && x <= -7 && x >= -7 && x != 7 && !(x > 0)",
        "big + 1 > big && big * big / big == big",
    ] {
        assert_eq!(holds(text), Some(true), "{text}");
        assert_eq!(holds(&format!("!({text})")), Some(false));
    }
}

#[test]
fn inputs_are_found_as_a_witness_holds_them() {
    assert_eq!(
        holds("a[-1] == 5 && *a == 0 && a[i] == 6 && a[i - 2] == 5 && a[a[i] - 5] == 6"),
        Some(true)
    );
    assert_eq!(
        holds("s.w * p->x == 6 && (*p).x == 3 && p[i - 1].x == 3 && f.count == 4"),
        Some(true)
    );
    assert_eq!(holds("null == 0 && p != 0 && p->next != 0 && absent == 0"), Some(true));
}

#[test]
fn what_cannot_be_computed_has_no_answer_unless_it_does_not_matter() {
    for unknown in
        ["x / 0", "x % 0", "1 << x", "i << 200", "big * big * big > 0", "real", "a[x / 0]"]
    {
        assert_eq!(holds(unknown), None, "{unknown}");
        assert_eq!(holds(&format!("{unknown} || x < 0")), Some(true));
        assert_eq!(holds(&format!("x > 0 && {unknown}")), Some(false));
        assert_eq!(holds(&format!("x < 0 && {unknown}")), None);
    }
}

#[test]
fn each_input_comes_once_with_its_constants() {
    let text =
        "10 <= n && n < 20 || *p + 2 * n > 100 || p[0] == -3 || (year % 400 == 0 && a[k] > 7)";
    let region = Region::parse(text).unwrap();
    let inputs: Vec<_> =
        region.inputs().iter().map(|input| (&*input.name, &input.constants[..])).collect();
    assert_eq!(
        inputs,
        [("n", &[10, 20, 50][..]), ("*p", &[-3, 100]), ("year", &[0, 400]), ("k", &[])]
    );
}

#[test]
fn a_value_that_is_set_can_be_run() {
    let region = Region::parse("null->x + f.count + a + p").unwrap();
    let mut point = point();
    for (input, value) in region.inputs().iter().zip([8, 9, 0, 1]) {
        input.set(&mut point, value);
        assert_eq!(input.get(&point), Some(value));
    }
    let changed = json!([point["null"], point["f.count"], point["a"], point["p"]]);
    assert_eq!(changed, json!([{ "0": { "x": "8" } }, "9", null, self::point()["p"]]));
}

#[test]
fn long_regions_are_read_and_deep_ones_rejected() {
    assert_eq!(holds(&format!("{}x < 0", "x > 0 || ".repeat(5000))), Some(true));
    for opener in ["(", "!", "*", "a[", "1||1&&1|1^1&1==1<1<<1+1*("] {
        assert_eq!(
            Region::parse(&opener.repeat(2000)).unwrap_err().message,
            "it is nested too deeply"
        );
    }
    assert_eq!(Region::parse("é > 1.5").unwrap_err().column, 7);
}

#[test]
fn any_text_is_rejected_or_agrees_with_its_negation() {
    let pieces = [
        "x",
        "a",
        "p",
        "1",
        "170141183460469231731687303715884105727",
        "-",
        "*",
        "/",
        "%",
        "<<",
        ">>",
        "<",
        "==",
        "&&",
        "|",
        "!",
        "~",
        "(",
        ")",
        "[",
        "]",
        "[i]",
        ".x",
        "->x",
        " ",
        "é",
    ];
    let (mut random, point) = (Rng::with_seed(6), point());
    for _ in 0..100_000 {
        let text: String = (0..random.u32(..=8)).filter_map(|_| random.choice(pieces)).collect();
        if let Ok(region) = Region::parse(&text) {
            let negation = Region::parse(&format!("!({text})")).unwrap();
            assert_eq!(
                negation.contains(&point),
                region.contains(&point).map(|holds| !holds),
                "{text}"
            );
        }
    }
}
