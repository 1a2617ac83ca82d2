use base64::Engine as _;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use fastrand::Rng;
use lockstep_report::{Engine, Header, HeaderFiles, IntegerModel, Refine};
use lockstep_share::link::{
    Error, Fragment, LinePair, Link, MAX_SIDE_BYTES, Mode, View, example_fragment,
};

use crate::{below, pick};

/// A link that is out in the world. Never edit it: add a sample for each new version.
const VERSION_1: &str = "#v1.eJxljU2KwkAQhfcN3qGojQoZ4t_GOHoRkaHRcqYhqTTV3UYJOZDn8GJTLS4Ed69eve-9Hh\
    37FLFChi18LQuw-9lB5fg6xgKb9kT6oyvJ0QVSxwsF4kgnrKIkKrCtVa6WKnx0LQeserQhpEbBvbZ-wxoPBRL_Os5d-m\
    msOAqYzSg39f5sfdbTcVQcO7EeB51q1ch1TN1P_aTnz73XsdBMiOSx0vWLo05ZSYyDUQ5y5yQLnkI_MgBCMQkDQwmLDZ\
    QlPO4jM3xE35O7Hcw3ZjD_xFFbBg.282";

fn sample() -> Link {
    let mut link = Link {
        old: "int half(int n) {\r\n  return n / 2; // é\r\n}".into(),
        new: "int half(int n) {\n  return n >> 1;\n}\n".into(),
        view: Some(View::Run),
        step: Some(3),
        point: Some(LinePair { old_line: 2, new_line: 1 }),
        input: "n = -3, a[0] = 'x'".into(),
        mode: Mode::Exercise,
        is_presented: true,
        ..Link::default()
    };
    let options = &mut link.options;
    (options.entry, options.assume) = (Some("half".into()), vec!["n < 9".into()]);
    (options.engine, options.ints) = (Engine::Summaries, IntegerModel::Wrap);
    // The sample leaves these out, and they must stay so whatever becomes of the defaults.
    (options.timeout, options.steps, options.refine, options.unwind) =
        (10.0, None, Refine::Eager, 5);
    link
}

fn parse(fragment: &str) -> Result<Link, Error> {
    match Fragment::parse(fragment)? {
        Fragment::Link(link) => Ok(*link),
        other => panic!("{other:?}"),
    }
}

/// A fragment with a right length and checksum, as `docs/links.md` describes it.
fn sealed(contents: &[u8]) -> String {
    let data = URL_SAFE_NO_PAD.encode(miniz_oxide::deflate::compress_to_vec_zlib(contents, 1));
    format!("#v1.{data}.{}", data.len())
}

fn unsealed(fragment: &str) -> Vec<u8> {
    let stream = URL_SAFE_NO_PAD.decode(fragment.split('.').nth(1).unwrap()).unwrap();
    miniz_oxide::inflate::decompress_to_vec_zlib(&stream).unwrap()
}

#[test]
fn a_link_of_the_first_version_is_read() {
    assert_eq!(parse(VERSION_1), Ok(sample()));
}

#[test]
fn links_read_back_and_hold_only_what_is_unusual() {
    for link in [Link::default(), sample()] {
        assert_eq!(parse(&link.to_fragment().unwrap()), Ok(link));
    }
    let contents = unsealed(&sample().to_fragment().unwrap());
    assert!(!String::from_utf8(contents).unwrap().contains("timeout"));
}

#[test]
fn every_example_has_a_short_link() {
    let gallery = concat!(env!("CARGO_MANIFEST_DIR"), "/../../static/examples");
    let mut lengths = Vec::new();
    for file in std::fs::read_dir(gallery).unwrap() {
        let markdown = std::fs::read_to_string(file.unwrap().path()).unwrap();
        for example in lockstep_examples::read(&markdown).unwrap() {
            let link =
                Link { old: example.old, new: example.new, options: example.options, ..sample() };
            lengths.push(link.to_fragment().unwrap().len());
        }
    }
    assert!(lengths.iter().max().unwrap() < &1000, "{lengths:?}");
}

#[test]
fn other_fragments_are_distinguished() {
    assert_eq!(Fragment::parse("#"), Ok(Fragment::Empty));
    assert_eq!(
        Fragment::parse(&example_fragment("leap-year")),
        Ok(Fragment::Example("leap-year".into()))
    );
    assert_eq!(Fragment::parse("example=odd&mode=quiz"), Err(Error::Damaged));
    assert_eq!(Fragment::parse("#verdicts"), Err(Error::Foreign));
}

#[test]
fn a_link_that_is_cut_anywhere_says_so() {
    for end in "#v1".len()..VERSION_1.len() {
        assert_eq!(parse(&VERSION_1[..end]), Err(Error::CutOff), "{end}");
    }
    assert_eq!(parse(&format!("{}...", &VERSION_1[..50])), Err(Error::CutOff));
    assert_eq!(parse(&format!("{VERSION_1}.")), Err(Error::Damaged));
    assert_eq!(parse(&[&VERSION_1[..20], &VERSION_1[24..]].concat()), Err(Error::Damaged));
}

#[test]
fn what_only_a_later_release_knows_is_named() {
    assert_eq!(parse("#v2.anything"), Err(Error::Newer("format 2".into())));
    for (entry, feature) in [
        (r#""options":{"engine":"oracle"}"#, r#"`engine: "oracle"`"#),
        (r#""options":{"luck":7}"#, "`luck: 7`"),
        (r#""view":"x-ray""#, r#"`view: "x-ray"`"#),
        (r#""zoom":2"#, "`zoom: 2`"),
    ] {
        let fragment = sealed(format!("{{\"old\":0,{entry}}}\n").as_bytes());
        assert_eq!(parse(&fragment), Err(Error::Newer(feature.into())));
    }
}

#[test]
fn the_limits_hold_both_ways() {
    let mut link = Link {
        old: "a".repeat(MAX_SIDE_BYTES),
        new: "b".repeat(MAX_SIDE_BYTES),
        ..Link::default()
    };
    assert!(parse(&link.to_fragment().unwrap()).unwrap() == link);
    link.new.push('b');
    assert_eq!(link.to_fragment(), Err(Error::TooLarge));
    for size in [MAX_SIDE_BYTES + 1, 8 * MAX_SIDE_BYTES] {
        let fragment = sealed(format!("{{\"old\":0}}\n{}", " ".repeat(size)).as_bytes());
        assert_eq!(parse(&fragment).err(), Some(Error::TooLarge));
    }
    let mut link = sample();
    link.options.timeout = f64::NAN;
    assert_eq!(link.to_fragment(), Err(Error::Timeout));
}

fn mutate(random: &mut Rng, bytes: &mut Vec<u8>) {
    for _ in 0..random.u32(1..4) {
        let (at, any) = (below(random, bytes.len()), random.u8(..));
        let like = pick(random, bytes);
        match random.u8(..4) {
            0 => drop(bytes.remove(at)),
            1 => bytes.insert(at, like),
            2 => bytes[at] = like,
            _ => bytes[at] = any,
        }
    }
}

#[test]
fn a_changed_link_is_rejected_or_means_the_same() {
    let mut random = Rng::with_seed(1);
    for _ in 0..20_000 {
        let mut bytes = VERSION_1.as_bytes().to_vec();
        mutate(&mut random, &mut bytes);
        if let Ok(link) = parse(&String::from_utf8_lossy(&bytes)) {
            assert_eq!(link, sample());
        }
    }
}

#[test]
fn any_contents_are_rejected_or_read_back() {
    let mut random = Rng::with_seed(2);
    for _ in 0..3000 {
        let mut bytes = unsealed(VERSION_1);
        mutate(&mut random, &mut bytes);
        if let Ok(link) = parse(&sealed(&bytes)) {
            assert_eq!(parse(&link.to_fragment().unwrap()), Ok(link));
        }
    }
}

/// A link with headers and a hidden old version. Never edit it.
const VERSION_1_WITH_HEADERS: &str = "#v1.eNqrVspITUxJLSpWsoqOjlZK1MtQ0jGL1YlWyslM0k8C8QxigVyojKFRLJCnlJufkqpkpZRYXJyZnpebmleip\
    KOUn5OiZGVWy5WZV6KQaA0ik6z19RUOr-RSTklNy8xLVfBTMOICAF_iIbA.143";

#[test]
fn headers_are_stored_for_each_version() {
    let create_header = |path: &str, text: &str| Header { path: path.into(), text: text.into() };
    let mut link = Link {
        old: "int a;".into(),
        new: "int b;".into(),
        mode: Mode::Assignment,
        ..Link::default()
    };
    let mut files = HeaderFiles {
        old: vec![create_header("a.h", "// é\n"), create_header("lib/b.h", "")],
        new: vec![create_header("a.h", "#define N 2\n")],
    };
    link.options.headers = files.clone().into();
    assert_eq!(parse(VERSION_1_WITH_HEADERS).as_ref(), Ok(&link));
    assert_eq!(parse(&link.to_fragment().unwrap()).as_ref(), Ok(&link));

    files.new[0].text = " ".repeat(MAX_SIDE_BYTES);
    link.options.headers = files.into();
    assert_eq!(link.to_fragment(), Err(Error::TooLarge));
}
