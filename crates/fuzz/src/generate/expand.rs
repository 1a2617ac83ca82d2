//! Writes both versions of a program at once, by expanding rules. They part where one takes another
//! form of a rule, or a slip.

use std::collections::BTreeMap;

use lockstep_ir::{Side, Sides};

use super::features::Feature;
use super::rules::Rule;
use crate::choices::Choices;

/// The placeholders for blocks, and for parts that hold expressions of their own kind.
const BLOCKS: &str = "STLPJ";
const OPERANDS: &str = "ABCDUZ";
/// How many kernels in 100 get another form, and a slip.
const KERNEL_CHANCES: [u32; 2] = [100, 60];

type Text = Sides<String>;

pub(super) struct Expander<'a> {
    pub(super) choices: &'a mut Choices,
    pub(super) rules: &'static [Rule],
    pub(super) features: &'a [&'static Feature],
    /// How many places in 100 get another form, and a slip.
    pub(super) rewrites: u32,
    pub(super) slips: u32,
    pub(super) names: u32,
}

/// Where in a program a part stands.
#[derive(Clone, Default)]
pub(super) struct Context {
    pub(super) function: &'static str,
    pub(super) callees: Vec<&'static str>,
    has_locals: bool,
    may_jump: bool,
    /// The counter of the innermost loop.
    counter: Option<String>,
    blocks: u32,
    operators: u32,
}

impl Expander<'_> {
    /// A random part of some kind.
    pub(super) fn part(&mut self, kind: &str, context: &Context) -> Text {
        let is_too_deep = |rule: &Rule| {
            context.blocks >= 2 && rule.mentions(BLOCKS)
                || context.operators >= 2 && rule.mentions(OPERANDS) && !rule.mentions("X")
                || context.operators >= 3 && rule.kind == "number" && rule.mentions(OPERANDS)
        };
        let rules: Vec<_> = self.rules(kind, context).filter(|rule| !is_too_deep(rule)).collect();
        let weighted =
            rules.iter().flat_map(|&rule| std::iter::repeat_n(rule, rule.weight as usize));
        let start = self.choices.made.len();
        let rule = self.choices.pick(&weighted.collect::<Vec<_>>());
        let text = self.apply(rule, context);
        self.choices.close_span(start);
        text
    }

    /// The declarations of the features, and every rule of the kind `declaration` that applies.
    pub(super) fn declare_all(&mut self, context: &Context) -> Text {
        let mut parts = vec![both(&self.all(|feature| feature.declarations))];
        parts.extend(self.rules("declaration", context).map(|rule| self.apply(rule, context)));
        concatenate(parts)
    }

    /// The rules of a kind that can be used at a context.
    fn rules(&self, kind: &str, context: &Context) -> impl Iterator<Item = &'static Rule> + use<> {
        let is_met = |need: &&str| match *need {
            "locals" => context.has_locals,
            "top" => context.has_locals && context.blocks == 0,
            "loop" => context.counter.is_some(),
            "jumps" => context.may_jump,
            "callee" => !context.callees.is_empty(),
            name => self.features.iter().any(|feature| feature.name == name),
        };
        let rules =
            self.rules.iter().filter(|rule| rule.kind == kind && rule.needs.iter().all(is_met));
        rules.collect::<Vec<_>>().into_iter()
    }

    fn apply(&mut self, rule: &Rule, context: &Context) -> Text {
        // Larger parts are fewer, and their changes are the more interesting ones.
        let is_array_loop = ["loops", "pointers"].iter().all(|need| rule.needs.contains(need));
        let is_large = rule.kind == "function" || rule.mentions(BLOCKS);
        let factor = if is_array_loop { 6 } else { 1 + u32::from(is_large) };
        let usual = self.choices.pick(&rule.forms);
        let mut forms = Sides { old: usual, new: usual };
        let [rewrite_chance, slip_chance] = match rule.kind {
            "kernel" => KERNEL_CHANCES,
            _ => [self.rewrites, self.slips].map(|chance| (factor * chance).min(100)),
        };
        if rule.forms.len() > 1 && self.choices.percent(rewrite_chance) {
            forms.new = self.choices.pick(&rule.forms);
        }
        if !rule.slips.is_empty() && self.choices.percent(slip_chance) {
            forms[self.choices.pick(&Side::BOTH)] = self.choices.pick(&rule.slips);
        }
        self.fill(forms, context)
    }

    fn fill(&mut self, forms: Sides<&str>, context: &Context) -> Text {
        self.names += 1;
        let (name, mut filled) = (format!("i{}", self.names), BTreeMap::new());
        Sides::from_fn(|side| {
            let mut pieces = forms[side].split('$');
            let mut text = pieces.next().unwrap_or_default().to_owned();
            for (letter, rest) in pieces.map(|piece| piece.split_at(1)) {
                let part = filled
                    .entry(letter)
                    .or_insert_with(|| self.expand_placeholder(letter, &name, context));
                text += &part[side];
                text += rest;
            }
            text
        })
    }

    /// What a placeholder stands for. `name` is a fresh one, for a rule's counter or temporary.
    fn expand_placeholder(&mut self, letter: &str, name: &str, context: &Context) -> Text {
        let operand = Context { operators: context.operators + 1, ..context.clone() };
        // Another form may put a block in a loop or a `switch`, where a jump would go elsewhere.
        let block = Context { blocks: context.blocks + 1, may_jump: false, ..context.clone() };
        let counter = Some(name.to_owned());
        match letter {
            "A" | "B" => self.part("number", &operand),
            "E" => self.part("number", &Context { counter, ..operand }),
            "C" | "D" => self.part("condition", &operand),
            "U" | "Z" => self.part("float", &operand),
            "V" | "W" => self.part("variable", context),
            "X" => self.part("leaf", context),
            "K" => self.part("constant", context),
            "N" => self.part("bound", context),
            "O" => self.part("index", context),
            "Y" => self.part("type", context),
            "G" | "g" => self.part("effect", context),
            "M" => self.part("string", context),
            "m" => self.part("literal", context),
            "S" | "T" => self.block(&block),
            "L" | "P" => self.block(&Context { counter, ..block }),
            "J" => self.block(&Context { counter, may_jump: true, ..block }),
            "_" => self.body(context),
            "I" => both(name),
            "/" => both("\n"),
            "@" => both(context.counter.as_deref().unwrap_or("0")),
            "F" => both(context.function),
            "H" => both(self.choices.pick(&context.callees)),
            "Q" => both(&format!(
                "signed char x, unsigned char y, const signed char n{}",
                self.all(|feature| feature.parameters)
            )),
            "R" => both(&format!(", n{}", self.all(|feature| feature.arguments))),
            _ => panic!("there is no placeholder ${letter}"),
        }
    }

    fn body(&mut self, context: &Context) -> Text {
        let inner = Context { has_locals: true, ..context.clone() };
        let first = Context { operators: 1, ..context.clone() };
        concatenate([
            self.fill(both_forms("int a = $A; $Y b = $B; "), &first),
            both(&self.all(|feature| feature.locals)),
            self.statements(&inner, 75, 4),
            self.result(&inner),
        ])
    }

    /// Most functions return their locals, so that what the statements do can be seen.
    fn result(&mut self, context: &Context) -> Text {
        let form =
            self.choices.pick(&["return a;", "return a + b;", "return a + $A;", "return $A;"]);
        self.fill(both_forms(form), context)
    }

    fn block(&mut self, context: &Context) -> Text {
        let first = self.part("statement", context);
        concatenate([both("{ "), first, self.statements(context, 30, 2), both(" }")])
    }

    /// Up to `max_count` statements, each there `chance` times in 100.
    pub(super) fn statements(&mut self, context: &Context, chance: u32, max_count: usize) -> Text {
        let mut statements = Vec::new();
        while let start = self.choices.made.len()
            && self.choices.percent(chance)
            && statements.len() < max_count
        {
            statements.push(self.part("statement", context));
            self.choices.close_span(start);
        }
        concatenate(statements)
    }

    pub(super) fn all(&self, text: fn(&Feature) -> &str) -> String {
        self.features.iter().map(|feature| text(feature)).collect()
    }
}

pub(super) fn both(text: &str) -> Text {
    both_forms(text).map(String::from)
}

fn both_forms(form: &str) -> Sides<&str> {
    Sides { old: form, new: form }
}

pub(super) fn concatenate(parts: impl IntoIterator<Item = Text>) -> Text {
    let parts: Vec<_> = parts.into_iter().collect();
    Sides::from_fn(|side| parts.iter().map(|part| &*part[side]).collect())
}
