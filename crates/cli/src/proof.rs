//! `--emit-proof`, and a proof as lines of text.

use std::path::Path;

use lockstep::{Report, Verdict};

use crate::output::OutputWriter;

/// Moves a report's script into a file. If it has none, a note says why and no file is touched.
pub(crate) fn emit_proof(
    path: &Path,
    report: &mut Report,
    writer: &OutputWriter,
) -> Result<(), String> {
    let name = path.display();
    let note = match report.proof.as_mut().map(|proof| (proof.smtlib.take(), &*proof)) {
        Some((Some(script), proof)) => {
            writer.write(path, script)?;
            match proof.obligations {
                0 => format!("The proof is in {name}. It asks nothing of a solver."),
                _ => format!(
                    "The proof is in {name}. To check it, run z3 on that file: every answer must be `unsat`."
                ),
            }
        }
        Some((None, proof)) => {
            format!("{name} was not written. {}", proof.missing.as_deref().unwrap_or_default())
        }
        None if report.verdict == Verdict::Error => return Ok(()),
        None => format!("{name} was not written: only a verdict of `equivalent` has a proof."),
    };
    report.notes.push(note);
    Ok(())
}

/// The steps of a report's proof, each with its facts beneath it.
pub(crate) fn format_steps(report: &Report) -> Vec<String> {
    let steps = report.proof.as_ref().map_or(&[][..], |proof| &proof.steps);
    let mut rows = Vec::new();
    for entry in steps.chunk_by(|a, b| a.entry == b.entry) {
        rows.extend((entry.len() < steps.len()).then(|| format!("For `{}`:", entry[0].entry)));
        for step in entry {
            let indent = "  ".repeat(step.depth as usize);
            rows.push(format!("{indent}{}", step.sentence));
            rows.extend(step.facts.iter().map(|fact| format!("{indent}    {fact}")));
        }
    }
    rows
}
