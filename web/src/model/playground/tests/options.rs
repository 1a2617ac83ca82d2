use lockstep_report::IntegerModel;

use super::*;

const AVERAGES: [&str; 2] = [
    "int f(int a, int b) { return (a + b) / 2; }",
    "int f(int a, int b) { return a / 2 + b / 2 + (a % 2 + b % 2) / 2; }",
];

fn get_options(playground: &Playground) -> Options {
    playground.comparison.check_input.options.clone()
}

fn change_options(playground: &mut Playground, change: impl FnOnce(&mut Options)) {
    let mut options = get_options(playground);
    change(&mut options);
    playground.apply(Action::Compare(comparison::Action::SetOptions(options)));
}

fn paste_averages(playground: &mut Playground) {
    type_text(playground, Side::Old, AVERAGES[0]);
    type_text(playground, Side::New, AVERAGES[1]);
}

#[test]
fn changed_option_starts_a_draft_that_keeps_its_position_in_the_gallery() {
    let (_, mut playground) = open_first_tab("");
    let next = playground.neighbour(1);
    change_options(&mut playground, |options| options.ints = IntegerModel::Wrap);
    assert_eq!(playground.open_draft().unwrap().check_input.options.ints, IntegerModel::Wrap);
    assert_eq!(playground.neighbour(1), next);
    type_new(&mut playground, "mine");
    assert_eq!(playground.example_on_show(), None);
}

#[test]
fn no_example_passes_its_options_to_unrelated_code() {
    for example in gallery().iter() {
        let (_, mut playground) = open_first_tab(&link::example_fragment(&example.name));
        paste_averages(&mut playground);
        assert_eq!(get_options(&playground), Options::default(), "{}", example.name);
    }
}

#[test]
fn inherited_options_follow_the_code_across_a_reload_and_an_undo() {
    let (browser, mut playground) = open_first_tab("#example=collatz");
    let example = Rc::clone(&playground.comparison.check_input);
    type_new(&mut playground, &example.new.replace('1', "2"));
    change_options(&mut playground, |options| options.timeout = 7.0);
    assert_eq!(get_options(&playground).ints, IntegerModel::Ideal);

    let mut playground = reload_tab(&browser, &playground);
    paste_averages(&mut playground);
    assert_eq!(
        (get_options(&playground).ints, get_options(&playground).timeout),
        (IntegerModel::C, 7.0)
    );
    assert!(matches!(playground.notice, Some(Notice::OptionsReset(_))));
    type_new(&mut playground, &example.new);
    assert_eq!((get_options(&playground).ints, playground.notice), (IntegerModel::Ideal, None));
}

#[test]
fn options_of_a_link_stay_while_one_version_does() {
    let mut link = Link { old: "int g(void) { return 7; }".into(), ..Link::default() };
    link.options.reference = true;
    let (_, mut playground) = open_first_tab(&link.to_fragment().unwrap());
    type_new(&mut playground, AVERAGES[1]);
    assert!(get_options(&playground).reference);
    paste_averages(&mut playground);
    assert!(!get_options(&playground).reference);
}

#[test]
fn edit_drops_the_examples_step_limit_and_retains_the_users() {
    for chosen in [None, Some(77)] {
        let (_, mut playground) = open_first_tab("#example=cubes");
        assert!(get_options(&playground).steps.is_some());
        change_options(&mut playground, |options| options.steps = chosen.or(options.steps));
        type_new(&mut playground, "mine");
        assert_eq!(playground.open_draft().unwrap().check_input.options.steps, chosen);
    }
}
