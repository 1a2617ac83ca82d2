//! Mutation testing of the fuzzer: injects soundness bugs into a copy of the workspace, and checks
//! that each is found.
//!
//! The copy is built once, with all mutants. Each is an expression that replaces the original when
//! the variable `LOCKSTEP_MUTANT` has its name.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::shell::{Shell, output, run};

/// The fuzzer gets this many pairs to find each mutant.
const PAIR_COUNT: &str = "5000";

#[derive(Clone, Copy)]
struct Mutant {
    name: &'static str,
    /// The fuzzer's `--oracle` and `--engine` under which it is found.
    oracle: &'static str,
    engine: &'static str,
    /// The file below crates/, an expression that occurs there once, and its replacement.
    change: [&'static str; 3],
}

const fn for_interpreter(
    name: &'static str,
    engine: &'static str,
    change: [&'static str; 3],
) -> Mutant {
    Mutant { name, oracle: "interpreter", engine, change }
}

const fn for_gcc(name: &'static str, engine: &'static str, change: [&'static str; 3]) -> Mutant {
    Mutant { name, oracle: "gcc", engine, change }
}

#[rustfmt::skip]
const MUTANTS: &[Mutant] = &[
    for_interpreter("widening-stops-early", "correlate", [
        "correlate/src/analysis.rs",
        "!invariant.covers(&flow.state, &mut self.machine.terms, &scope.precisions)",
        "self.invariants[index].rounds == 0",
    ]),
    for_interpreter("undecided-edit-is-harmless", "auto", [
        "lockstep/src/edits/equivalence.rs",
        "entry.results.verdict() != Verdict::Equivalent || !entry.is_sound()",
        "false",
    ]),
    for_interpreter("every-edit-is-a-cause", "auto", [
        "lockstep/src/edits/cause.rs", "replay_witness(pair, original, witness, budget)", "true",
    ]),
    for_interpreter("branch-has-no-control-dependence", "summaries", [
        "points/src/dependence/mod.rs", "apply_effects(facts, &divergence.effects)", "facts.clone()",
    ]),
    for_interpreter("memory-is-always-equal", "summaries", [
        "points/src/dependence/transfer.rs", "class == Class::Literal", "true",
    ]),
    for_interpreter("division-floors", "summaries", [
        "symbolic/src/theory/integer.rs", "terms.div_trunc(a, b)", "terms.div_floor(a, b)",
    ]),
    for_interpreter("conversion-never-wraps", "correlate", [
        "substate/src/integers.rs", "self.range(reduced).is_within(&type_range)", "true",
    ]),
    for_interpreter("caller-is-unchanged", "auto", [
        "lower/src/matching/change.rs", "Change::CallsModified", "Change::Unchanged",
    ]),
    for_interpreter("modified-function-is-unaffected", "summaries", [
        "summaries/src/worklist.rs", "pair.functions[matches[&id]].change != Change::Modified", "true",
    ]),
    for_interpreter("interleaving-is-dropped", "speculate", [
        "correlate/src/analysis/speculate.rs",
        "landed.extend(best.flows)",
        "landed.extend(best.flows.into_iter().take(1))",
    ]),
    for_interpreter("negative-shift-divides", "correlate", [
        "substate/src/integers.rs", "count == 0 || self.is_natural(a)", "true",
    ]),
    for_interpreter("negative-mask-is-remainder", "correlate", [
        "substate/src/integers.rs", "is_low_mask(mask) && self.is_natural(other)", "is_low_mask(mask)",
    ]),
    for_interpreter("wrapping-counter-terminates", "correlate", [
        "ir/src/counted.rs", "stride > 0 && has_room && is_fixed", "stride > 0",
    ]),
    for_interpreter("unmatched-loop-terminates", "correlate", [
        "correlate/src/analysis/termination.rs", "is_cycle && component.iter().any(may_diverge)", "false",
    ]),
    for_interpreter("one-sided-overflow-is-ignored", "summaries", [
        "summaries/src/search.rs", "terms.eq(old.overflows, new.overflows)", "Term::TRUE",
    ]),
    for_interpreter("region-is-too-wide", "summaries", [
        "summaries/src/regions/widen.rs", "literals[position].bound -= &step", "()",
    ]),
    for_interpreter("unwinding-assertion-is-assumed", "bounded", [
        "bounded/src/unrolling.rs", "terms.not(is_covered)", "Term::FALSE",
    ]),
    for_interpreter("bound-is-overstated", "bounded", [
        "bounded/src/lib.rs", "results.prove_bounded(bound)", "results.prove_bounded(4 * bound)",
    ]),
    for_interpreter("universal-needs-no-proof", "induction", [
        "certificate/src/quantifiers.rs", "derivation.terms().implies(body, term)", "term",
    ]),
    for_interpreter("history-holds-zeros", "induction", [
        "certificate/src/node.rs",
        "self.create_variable(\"history\", Sort::Array, Interval::ALL)",
        "self.terms().constant_array(Term::ZERO)",
    ]),
    for_interpreter("conditional-store-is-ignored", "induction", [
        "certificate/src/frame_rule.rs", "pending.extend([then, otherwise])", "pending.push(then.min(otherwise))",
    ]),
    for_interpreter("table-holds-zeros", "induction", [
        "certificate/src/tables.rs", "terms.bool(entry.bit(bit))", "Term::FALSE",
    ]),
    for_interpreter("any-exponent-is-half", "induction", [
        "certificate/src/powers.rs",
        "(terms.mod_floor(squared_base, modulus), half, [odd_factor, smaller.term])",
        "(terms.mod_floor(squared_base, modulus), smaller.exponent, [odd_factor, smaller.term])",
    ]),
    for_interpreter("no-product-is-a-square", "induction", [
        "certificate/src/divisors.rs", "terms.le(term, product)", "terms.lt(term, product)",
    ]),
    for_interpreter("last-input-is-not-run", "bounded", [
        "bounded/src/input_space.rs", "below + above + 1", "(below + above).max(1)",
    ]),
    for_interpreter("pointers-never-overlap", "auto", [
        "results/src/syntactic_checks.rs", "!may_overlap(pair)", "true",
    ]),
    for_interpreter("calls-keep-no-state", "auto", [
        "results/src/syntactic_checks.rs", "!pair.keeps_state()", "true",
    ]),
    for_gcc("externals-ignore-globals", "summaries", [
        "symbolic/src/backend/shared.rs", "external.can_modify(&self.program.globals[id])", "false",
    ]),
    // The rest are in the lowering, so the interpreter shares them with the provers.
    for_gcc("externals-never-call-back", "auto", [
        "lower/src/matching/environment.rs", "!externals.is_empty() && !callbacks.is_empty()", "false",
    ]),
    for_gcc("scanf-never-returns-eof", "auto", [
        "lower/src/translate/input/scan.rs",
        "if scan.assigned_count == 0 { EOF } else { scan.assigned_count }",
        "scan.assigned_count",
    ]),
    for_gcc("ungetc-ignores-its-byte", "auto", [
        "lower/src/translate/input/stream.rs",
        "previous.compare(Comparison::Equal, INT, byte.clone())",
        "previous.clone().compare(Comparison::Equal, INT, previous)",
    ]),
    for_gcc("putchar-returns-a-count", "auto", [
        "lower/src/translate/intrinsic.rs", "result.filter(|_| site.usage == Use::Value)", "None",
    ]),
    for_gcc("arguments-are-read-last", "auto", [
        "lower/src/translate/call.rs", "self.stabilize(mark, value)", "value",
    ]),
];

/// Runs the fuzzer on the mutants with these `names`, or on all of them if there are none.
pub(crate) fn run_mutants(shell: &Shell, names: &[&str]) -> Result<()> {
    let all_names: Vec<_> = MUTANTS.iter().map(|mutant| mutant.name).collect();
    for name in names {
        ensure!(
            all_names.contains(name),
            "`{name}` is none of the mutants: {}",
            all_names.join(" ")
        );
    }
    let fuzzer = build_fuzzer(shell)?;
    let mut missed_count = 0;
    let is_selected = |mutant: &&Mutant| names.is_empty() || names.contains(&mutant.name);
    for &Mutant { name, oracle, engine, .. } in MUTANTS.iter().filter(is_selected) {
        let find_failure = |mutant: &str, [from, pair_count]: [&str; 2]| -> Result<_> {
            let mut command = std::process::Command::new(&fuzzer);
            command.env("LOCKSTEP_MUTANT", mutant).args(["--oracle", oracle, "--engine", engine]);
            command.args(["--from", from, "--pairs", pair_count, "--failures=1", "--no-shrink"]);
            let printed = command.arg("--gcc-every=0").output()?.stdout;
            let printed = String::from_utf8_lossy(&printed);
            let failure =
                printed.lines().find_map(|line| line.strip_prefix("## Seed ")?.split_once(": "));
            Ok(failure.map(|(seed, category)| (seed.to_owned(), category.to_owned())))
        };
        // A pair that also fails without the mutant shows nothing about it.
        let (is_found, result) = match find_failure(name, ["0", PAIR_COUNT])? {
            None => (false, "NOT FOUND".to_owned()),
            Some((seed, category)) if find_failure("", [&seed, "1"])?.is_some() => {
                (false, format!("NOT FOUND: seed {seed} fails without it too ({category})"))
            }
            Some((seed, category)) => (true, format!("seed {seed}: {category}")),
        };
        println!("{name}: {result}");
        missed_count += usize::from(!is_found);
    }
    ensure!(missed_count == 0, "{missed_count} mutants were not found");
    Ok(())
}

/// Copies the workspace with all mutants injected, builds its fuzzer, and returns the executable.
fn build_fuzzer(shell: &Shell) -> Result<PathBuf> {
    let (target, copy) = (shell.root.join("target"), shell.root.join("target/mutants"));
    let files =
        output(shell.command("git").arg("ls-files")).context("git cannot list the files")?;
    // Biome refuses to lint a project that has a second configuration inside it.
    for file in files.lines().filter(|&file| file != "biome.json") {
        let (from, to) = (shell.root.join(file), copy.join(file));
        let mut bytes = fs::read(from)?;
        for mutant in MUTANTS.iter().filter(|mutant| mutant.get_path() == Path::new(file)) {
            bytes = mutant.inject(&String::from_utf8(bytes)?)?.into();
        }
        // Under another version number the copy's crates have artifacts of their own, so it can
        // share the target directory, and with it the dependencies that are already built.
        if file == "Cargo.toml" {
            let version = concat!("\nversion = \"", env!("CARGO_PKG_VERSION"));
            let manifest = String::from_utf8(bytes)?;
            ensure!(manifest.contains(version), "Cargo.toml does not have xtask's version");
            bytes = manifest.replacen(version, &format!("{version}-mutants"), 1).into();
        }
        // A file that is left alone is not compiled again.
        if fs::read(&to).ok().as_ref() != Some(&bytes) {
            fs::create_dir_all(to.parent().unwrap_or(&copy))?;
            fs::write(to, bytes)?;
        }
    }
    let mut cargo = shell.command("cargo");
    cargo.args(["build", "--quiet", "-p", "lockstep-fuzz", "--target-dir"]).arg(&target);
    run(cargo.current_dir(&copy))?;
    let fuzzer = copy.join("lockstep-fuzz");
    fs::rename(target.join("debug/lockstep-fuzz"), &fuzzer)?;
    Ok(fuzzer)
}

impl Mutant {
    fn get_path(&self) -> PathBuf {
        Path::new("crates").join(self.change[0])
    }

    fn inject(&self, source: &str) -> Result<String> {
        let Self { name, change: [file, original, replacement], .. } = self;
        let count = source.matches(original).count();
        ensure!(count == 1, "mutant {name}: `{original}` occurs {count} times in {file}, not once");
        let is_enabled = format!(
            "{{ static IS_ENABLED: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| \
             std::env::var(\"LOCKSTEP_MUTANT\").is_ok_and(|name| name == {name:?})); *IS_ENABLED }}"
        );
        let choice = format!("if {is_enabled} {{ {replacement} }} else {{ {original} }}");
        Ok(source.replace(original, &format!("std::convert::identity({choice})")))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_fragment_occurs_exactly_once() {
        let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
        for mutant in MUTANTS {
            let source = fs::read_to_string(root.join(mutant.get_path())).expect(mutant.name);
            assert_ne!(mutant.inject(&source).unwrap(), source);
        }
    }
}
