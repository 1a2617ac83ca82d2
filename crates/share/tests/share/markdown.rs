use fastrand::Rng;
use lockstep_report::{IntegerModel, Options, Report};
use lockstep_share::markdown::{block, result};
use pulldown_cmark::{Event, Parser, Tag};
use serde_json::json;

use crate::jumble;

fn report(headline: &str, text: &str, region: &str) -> Report {
    let witness = json!({ "assignments": ["n = -1"], "old": { "summary": text }, "new": { "summary": "returns 0" } });
    let regions = json!({ "different": region });
    serde_json::from_value(json!({ "verdict": "different", "headline": headline, "witness": witness, "regions": regions })).unwrap()
}

#[test]
fn a_result_has_its_headline_witness_regions_and_pair() {
    let mut options = Options::default();
    options.ints = IntegerModel::Wrap;
    let report = report("`f` differs.", "returns 1", "n < 0 || n > 9");
    assert_eq!(
        result("a\nb\nc", "a\r\nB\r\nc\r\n", &options, &report),
        "`f` differs.\n\n\
         | Input | Old | New |\n| --- | --- | --- |\n| `n = -1` | `returns 1` | `returns 0` |\n\n\
         | Outcomes | Inputs |\n| --- | --- |\n| Different | `n < 0 \\|\\| n > 9` |\n\
         | Not decided | the rest |\n\n\
         Inputs that overflow, overlap or break an assumption are not counted.\n\n\
         ```lockstep\n//! ints: wrap\na\n-b\n+B\nc\n```\n"
    );
}

#[test]
fn an_external_result_is_given_once() {
    let externals = json!([{ "name": "port", "value": "7" }]);
    let witness = json!({ "assignments": ["port() = 7"], "externals": externals });
    let report = serde_json::from_value(json!({ "witness": witness })).unwrap();
    assert_eq!(result("", "", &Options::default(), &report).matches("port()").count(), 1);
}

#[test]
fn a_block_reads_back_as_the_same_pair() {
    let mut options = Options::default();
    (options.entry, options.timeout, options.steps) = (Some("f".into()), 0.5, Some(7));
    options.assume = vec!["n > 0".into(), "s[0] != '`'".into()];
    let shared = [
        "a\n",
        "b\n",
        "\n",
        " \n",
        "\tc\n",
        "```\n",
        "  ````\n",
        "~~~\n",
        "//! entry: g\n",
        " -x\n",
    ];
    let mut random = Rng::with_seed(4);
    for round in 0..3000 {
        let [old, new] =
            ["+y\n", "-y\n"].map(|own| jumble(&mut random, &[&shared[..], &[own]].concat(), 8));
        let options = if round % 2 == 0 { options.clone() } else { Options::default() };
        let [read] =
            lockstep_examples::read(&block(&old, &new, &options)).unwrap().try_into().unwrap();
        assert_eq!((read.old, read.new, read.options), (old, new, options));
    }
}

#[test]
fn code_that_a_block_cannot_hold_is_indented_with_a_remark() {
    let markdown = block("--i;\n", "--i;\n++j;\n", &Options::default());
    let read = lockstep_examples::read(&markdown).unwrap().remove(0);
    assert_eq!((&*read.old, &*read.new), (" --i;\n", "--i;\n ++j;\n"));
    assert!(markdown.contains("A space was put"));
}

#[test]
fn users_text_stays_text() {
    let pieces =
        ["`", "``", "|", "\\", "<b>", "*a*", "_", "[x](y)", "&lt;", "\n", "\n# ", "~~", " ", "x"];
    let mut random = Rng::with_seed(5);
    for _ in 0..5000 {
        let text = format!("prints \"{}\"", jumble(&mut random, &pieces, 6));
        let markdown =
            result("", "", &Options::default(), &report(&format!("`f` {text}"), &text, "0"));
        let (mut shown, mut cells) = (Vec::new(), 0);
        for event in Parser::new_ext(&markdown, pulldown_cmark::Options::all()) {
            match event {
                Event::Code(code) => shown.push(code.to_string()),
                Event::Start(Tag::TableCell) => cells += 1,
                Event::Start(Tag::Paragraph | Tag::Table(_) | Tag::TableHead | Tag::TableRow)
                | Event::Start(Tag::CodeBlock(_))
                | Event::Text(_)
                | Event::End(_) => {}
                markup => panic!("{markup:?} in {markdown}"),
            }
        }
        assert_eq!(cells, 6, "{markdown}");
        assert!(shown.ends_with(&[text.replace('\n', " "), "returns 0".into()]), "{markdown}");
    }
}
