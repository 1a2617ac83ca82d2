//! Generates the parser's tables from `src/parser/grammar.lalrpop`.

fn main() -> Result<(), Box<dyn std::error::Error>> {
    lalrpop::Configuration::new().emit_rerun_directives(true).set_in_dir("src").process()
}
