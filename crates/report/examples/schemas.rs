//! Prints the JSON Schemas of what a check takes and of what it gives, for `cargo xtask types`.

use lockstep_report::{Options, Report};
use schemars::generate::SchemaSettings;

fn main() {
    let settings = SchemaSettings::draft07;
    let options = settings().for_deserialize().into_generator().into_root_schema_for::<Options>();
    let report = settings().for_serialize().into_generator().into_root_schema_for::<Report>();
    println!(r#"{{ "options": {}, "report": {} }}"#, options.as_value(), report.as_value());
}
