//! The form of a proof's SMT-LIB 2 script, whichever engine writes it.

use lockstep_report::Proof;

/// A script under construction: the argument as comments, and then one query after another.
pub struct Script {
    text: String,
    query_count: u32,
}

impl Script {
    /// Starts with the steps of a proof.
    pub fn new(proof: &Proof) -> Self {
        let mut script = Self { text: String::new(), query_count: 0 };
        let entry = proof.steps.first().map_or("", |step| &step.entry);
        script
            .comment(&format!("Lockstep's proof that both versions of `{entry}` are equivalent."));
        script.comment(
            "Each check-sat asks for a way in which it could fail, and must answer unsat.",
        );
        script.comment("");
        for (number, step) in (1..).zip(&proof.steps) {
            let indent = "  ".repeat(step.depth as usize);
            script.comment(&format!("{indent}{number}. {}", step.sentence));
            step.facts.iter().for_each(|fact| script.comment(&format!("{indent}     {fact}")));
        }
        script
    }

    /// Adds a query that ends in its `check-sat`, after a sentence on what its answer shows.
    pub fn add_query(&mut self, purpose: &str, property: &str) {
        self.query_count += 1;
        self.text.push('\n');
        self.comment(&format!("Obligation {}. {purpose}", self.query_count));
        self.text.extend(["(set-logic ALL)\n", property, "(reset)\n"]);
    }

    /// The whole script.
    pub fn finish(self) -> String {
        self.text
    }

    /// A name from the user's code must not be able to end the comment.
    fn comment(&mut self, text: &str) {
        self.text += format!("; {}", text.replace(char::is_control, " ")).trim_end();
        self.text.push('\n');
    }
}
