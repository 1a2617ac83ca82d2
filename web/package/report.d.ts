// Generated from crates/report by `cargo xtask types`.

/**
 * The kind of an `Assumption`.
 */
export type AssumptionKind =
  | "state"
  | "termination"
  | "undefined"
  | "overflow"
  | "aliasing"
  | "allocation"
  | "globals"
  | "arrays"
  | "callbacks"
  | "errno"
  | "types"
  | "order"
  | "headers"
  | "user";
/**
 * A method of comparing.
 */
export type Engine =
  "auto" | "summaries" | "correlate" | "speculate" | "induction" | "bounded" | "testing";
/**
 * An input or a result. Numbers are strings, so that 64-bit values survive JavaScript.
 */
export type Value =
  | null
  | string
  | {
      [k: string]: Value;
    };
/**
 * Which relations between integers an abstract state can hold.
 */
export type Domain = "interval" | "octagon" | "polyhedra";
/**
 * What signed overflow means.
 */
export type IntegerModel = "c" | "wrap" | "ideal";
/**
 * Whether sub-states are joined outside loop heads.
 */
export type Partition = "on" | "off";
/**
 * When `summaries` looks inside code that it has left uninterpreted.
 */
export type Refine = "eager" | "never";
/**
 * Which sub-states are widened together at a loop head.
 */
export type Widening = "equivalence" | "guards";
/**
 * What undoing an edit shows.
 */
export type EditStatus = "cause" | "harmless" | "unknown";
/**
 * A stretch of text on one stream, or one external call.
 */
export type Event =
  | {
      stdout: string;
    }
  | {
      stderr: string;
    }
  | {
      call: string;
    };
/**
 * Why a run faults.
 */
export type FaultCause = "abort" | "undefined";
/**
 * How a function compares with its partner.
 */
export type FunctionStatus =
  "unchanged" | "unaffected" | "equivalent" | "different" | "unknown" | "added" | "removed";
/**
 * What sort of value an input is.
 */
export type InputKind = "integer" | "float" | "pointer" | "array" | "struct" | "opaque";
/**
 * How a run ends.
 */
export type OutcomeKind = "returns" | "exits" | "faults" | "diverges" | "overflows" | "continues";
/**
 * What sort of places a point joins. Each is just before its statement runs.
 */
export type PointKind = "statement" | "loop" | "removed" | "added" | "exit";
/**
 * Whether a diagnostic stops the check.
 */
export type Severity = "error" | "warning";
/**
 * A text that the user gave.
 */
export type Source = "old" | "new" | "options";
/**
 * Why a check ended.
 */
export type Stop = "finished" | "steps" | "timeout" | "cancelled" | "memory";
/**
 * Whether something is the same in both versions.
 */
export type Status = "same" | "differs" | "unknown";
/**
 * What a `PointVariable` stands for.
 */
export type VariableKind = "variable" | "memory" | "result" | "output";
/**
 * The answer.
 */
export type Verdict = "equivalent" | "different" | "unknown" | "error";
/**
 * How two outcomes differ.
 */
export type WitnessKind = "output" | "fault" | "termination";

/**
 * All that is known about two versions. Every claim in it is true, even while it is partial.
 */
export interface Report {
  /**
   * Do the outcomes differ when pointer arguments overlap?
   */
  aliasing: SideQuestion;
  /**
   * The steps that `speculate` chose and rejected, if it ran.
   */
  alignment?: Alignment | null;
  /**
   * Do the outcomes differ when an allocation fails?
   */
  allocation: SideQuestion;
  /**
   * All that narrows the verdict. The text of each is part of the headline.
   */
  assumptions: Assumption[];
  /**
   * What is known short of a proof, if the verdict is `unknown`.
   */
  bounded: Bounded | null;
  /**
   * Errors if the verdict is `error`, and warnings.
   */
  diagnostics: Diagnostic[];
  /**
   * How they differ, for each pair of paths that was found to.
   */
  differences: PathDifference[];
  /**
   * The runs of changed lines, each with what undoing it shows, if the options ask for points.
   */
  edits: Edit[];
  /**
   * The engine that decided the verdict.
   */
  engine: Engine | null;
  /**
   * The function that decided the verdict.
   */
  entry: string;
  /**
   * What is known about each function that the entry reaches.
   */
  functions: FunctionReport[];
  /**
   * The answer in plain words, with the entry, the assumptions and every caveat.
   */
  headline: string;
  /**
   * What that function takes: its parameters, then the globals that are inputs.
   */
  inputs: Input[];
  /**
   * Things that the user should know, such as a parameter whose type changed.
   */
  notes: string[];
  /**
   * Is there one on which exactly one overflows, or both do and the wrapped outcomes differ?
   */
  overflow: SideQuestion;
  /**
   * What is known at matched places in the code.
   */
  points: Point[];
  /**
   * Why an `equivalent` verdict holds, if `induction` found it or the options ask.
   */
  proof?: Proof | null;
  /**
   * Why the verdict is `unknown`.
   */
  reason: string | null;
  /**
   * Do they differ on an input on which the old version is free of undefined behaviour?
   */
  refinement: SideQuestion;
  /**
   * The inputs on which the versions are known to differ, and known to be the same.
   */
  regions: Regions;
  /**
   * The proof that undoing just the causes restores equivalence, if there is one.
   */
  repair?: Repair | null;
  /**
   * `SCHEMA`.
   */
  schema: number;
  /**
   * What was compared, unless the input was refused.
   */
  scope?: Scope | null;
  /**
   * Does a later call differ, because of a global that started from its initialiser?
   */
  state: SideQuestion;
  /**
   * What the check cost, and why it ended.
   */
  stats: Stats;
  /**
   * Is there an input on which exactly one version diverges?
   */
  termination: SideQuestion;
  /**
   * The answer.
   */
  verdict: Verdict;
  /**
   * An input on which the versions differ, if the verdict is `different`.
   */
  witness: Witness | null;
}
/**
 * How `speculate` lined the versions up.
 */
export interface Alignment {
  /**
   * Its first choices, in order and without repeats.
   */
  choices: Choice[];
  /**
   * The numeric domain that it used.
   */
  domain: Domain;
  /**
   * The steps that each choice shares out between the versions.
   */
  window: number;
}
/**
 * The ways to go on from a pair of places.
 */
export interface Choice {
  /**
   * Whether both places are loop heads, so that a step is a whole turn.
   */
  between_loops: boolean;
  /**
   * The way that was taken.
   */
  chosen: Advance;
  /**
   * The old and the new line.
   *
   * @minItems 2
   * @maxItems 2
   */
  from: [number, number];
  /**
   * The others that were tried.
   */
  rejected: Advance[];
}
/**
 * Some steps of each version.
 */
export interface Advance {
  /**
   * How far apart the versions are there. Zero if everything is equal.
   */
  difference: number;
  /**
   * How many the old and the new version take.
   *
   * @minItems 2
   * @maxItems 2
   */
  steps: [number, number];
  /**
   * The pairs of lines where that can end.
   */
  to: [number, number][];
}
/**
 * A condition under which the verdict holds.
 */
export interface Assumption {
  /**
   * Whether `text` gives an input on which it matters. Otherwise none may exist.
   */
  has_example: boolean;
  /**
   * Its kind.
   */
  id: AssumptionKind;
  /**
   * The part of the headline that states it.
   */
  text: string;
}
/**
 * How far an `unknown` pair is known to agree. It is no proof of equivalence.
 */
export interface Bounded {
  /**
   * The versions are proved the same on every input on which neither runs more consecutive
   * iterations of one loop than this, nor recurses deeper. Some such input exists.
   */
  iterations: number;
  /**
   * The number of distinct inputs on which both versions were run.
   */
  runs: number;
}
/**
 * An error or a warning, at its place.
 */
export interface Diagnostic {
  /**
   * The character where it starts, from 1.
   */
  column: number;
  /**
   * C declarations for the names that a missing header would declare. They go above both versions, for the user to correct.
   */
  declarations?: string | null;
  /**
   * The character after its last.
   */
  end_column: number;
  /**
   * The line where it ends.
   */
  end_line: number;
  /**
   * The text that it is about.
   */
  file: Source;
  /**
   * What to do about it.
   */
  help?: string | null;
  /**
   * The line where it starts, from 1.
   */
  line: number;
  /**
   * What is wrong.
   */
  message: string;
  /**
   * Whether it stops the check.
   */
  severity: Severity;
}
/**
 * Inputs on which the versions differ in one way, with what each does there.
 */
export interface PathDifference {
  /**
   * The inputs, as a region.
   */
  condition: string;
  /**
   * Whether `old` or `new` has a placeholder for a value that no C expression was found for.
   */
  has_unknown_value?: boolean;
  /**
   * How the outcomes differ.
   */
  kind: WitnessKind;
  /**
   * What the new version does.
   */
  new: string;
  /**
   * What the old version does, in terms of the inputs: `returns x + 1`.
   */
  old: string;
}
/**
 * A run of changed lines, with the result of undoing it alone in the new version.
 */
export interface Edit {
  /**
   * If the status is `unknown` although undoing it is proved to change nothing: the assumptions
   * of that proof that the verdict does not have.
   */
  assumptions?: AssumptionKind[];
  /**
   * Its first line in the new version, or where it would stand.
   */
  new_line: number;
  /**
   * The number of new lines that it adds.
   */
  new_line_count: number;
  /**
   * Its first line in the old version, or where it would stand.
   */
  old_line: number;
  /**
   * The number of old lines that it removes.
   */
  old_line_count: number;
  /**
   * For an edit of several lines that is not `harmless`: its lines, each undone alone.
   */
  parts?: Edit[];
  /**
   * What undoing it shows.
   */
  status: EditStatus;
  /**
   * The other changes that must be undone with it for the code to compile.
   */
  undone_with?: Hunk[];
}
/**
 * Consecutive lines of the old version, and the lines that replace them in the new one.
 */
export interface Hunk {
  /**
   * The first new line, or where it would stand.
   */
  new_line: number;
  /**
   * The number of new lines.
   */
  new_line_count: number;
  /**
   * The first old line, or where it would stand.
   */
  old_line: number;
  /**
   * The number of old lines.
   */
  old_line_count: number;
}
/**
 * What is known about one function and its partner.
 */
export interface FunctionReport {
  /**
   * Whether an engine had to look at its code.
   */
  analysed: boolean;
  /**
   * The functions that it calls in either version.
   */
  calls: string[];
  /**
   * Its path differences.
   */
  differences?: PathDifference[];
  /**
   * Whether it holds an edit that is a cause of the witness's difference. One that is only
   * `different` may have no part in that.
   */
  is_cause?: boolean;
  /**
   * Its name: the old version's, if it has one.
   */
  name: string;
  /**
   * Its name in the new version, if it was renamed.
   */
  new_name?: string | null;
  /**
   * The paths that the new version's summary covers.
   */
  new_paths: number;
  /**
   * The paths that the old version's summary covers, up to 2^32 - 1. A call or a loop is one step.
   */
  old_paths: number;
  /**
   * What was explored on demand while this pair was compared.
   */
  refinements?: Refinement[];
  /**
   * Its difference summary, over its own parameters and the globals.
   */
  regions?: Regions | null;
  /**
   * How that verdict came about.
   */
  status: FunctionStatus;
  /**
   * The verdict on this function alone, for any arguments.
   */
  verdict: Verdict;
}
/**
 * Code that was explored because an answer depended on it.
 */
export interface Refinement {
  /**
   * The turns of the loop, or the nested calls, that were explored.
   */
  depth: number;
  /**
   * The function that was explored, or that holds the loop.
   */
  function: string;
  /**
   * The line of the loop, if it was one: the old version's, unless only the new one was explored.
   */
  loop_line?: number | null;
}
/**
 * Sets of inputs, as C expressions read over unbounded integers. `0` is empty and `1` is full.
 * They say nothing about an input that is set aside or dropped.
 */
export interface Regions {
  /**
   * Whether `different` and `same` cover every input.
   */
  complete: boolean;
  /**
   * Inputs on which the outcomes differ.
   */
  different: string;
  /**
   * Whether the path differences beside these regions cover every input on which the versions differ.
   */
  lists_all_differences?: boolean;
  /**
   * Whether `different` merely says that the two results are unequal. It is true, and can be
   * evaluated, but it tells a reader nothing, so neither it nor `same` is displayed.
   */
  restates_results?: boolean;
  /**
   * Inputs on which the outcomes are the same, or both versions diverge.
   */
  same: string;
  /**
   * A short condition under which the outcomes are proved the same, if one was found.
   */
  sufficient?: string | null;
  /**
   * The part of `different` on which exactly one version diverges.
   */
  termination: string;
}
/**
 * A parameter of the entry, or a global that is an input.
 */
export interface Input {
  /**
   * Whether it is a global or a static local, rather than a parameter.
   */
  is_global: boolean;
  /**
   * What sort of value it is. A `T &x` is what `T` is.
   */
  kind: InputKind;
  /**
   * The greatest value of the same, if it has one.
   */
  max?: string | null;
  /**
   * The least value of an integer, or of the integer cells of a pointer or an array, if it has one.
   */
  min?: string | null;
  /**
   * Its name in witnesses, in regions and in a typed input.
   */
  name: string;
  /**
   * Its type as C spells it: `unsigned char`, `int *`, `int [8]`.
   */
  type: string;
}
/**
 * A place in each version, and how the matched variables compare when both are there.
 */
export interface Point {
  /**
   * The function that holds the places.
   */
  function: string;
  /**
   * What `induction` proved to hold here, each as a formula, in the alignment of its proof.
   */
  invariant?: string[];
  /**
   * What sort of places they are.
   */
  kind: PointKind;
  /**
   * When the new version is here without the old one.
   */
  new_alone?: Alone | null;
  /**
   * The character where the new statement starts.
   */
  new_column: number;
  /**
   * The line in the new version.
   */
  new_line: number;
  /**
   * When the old version is here without the new one.
   */
  old_alone?: Alone | null;
  /**
   * The character where the old statement starts, from 1, or 0 if only its line is known.
   */
  old_column: number;
  /**
   * The line in the old version.
   */
  old_line: number;
  /**
   * Whether the difference that decides the witness's outcome starts in this statement.
   */
  starts_difference?: boolean;
  /**
   * Cases that together hold every state in which both versions are here.
   */
  sub_states?: SubState[];
  /**
   * The matched variables.
   */
  variables: PointVariable[];
}
/**
 * When one version is at a place while the other is not at its partner.
 */
export interface Alone {
  /**
   * A region outside which that cannot happen.
   */
  condition: string;
  /**
   * Whether it was seen in a run.
   */
  is_confirmed: boolean;
}
/**
 * One case of what holds at a point.
 */
export interface SubState {
  /**
   * What holds of the integers. A variable that is the same goes by its old name alone.
   */
  constraints: Constraint[];
  /**
   * At the exit, how this case splits by whether the results are equal.
   */
  delta?: Delta | null;
  /**
   * The point's variables that may differ in this case. All the others are the same.
   */
  differing: string[];
}
/**
 * A linear constraint: the sum of the terms and the constant, compared with zero.
 */
export interface Constraint {
  /**
   * The constant.
   */
  constant: string;
  /**
   * `==`, `<=` or `!=`.
   */
  relation: string;
  /**
   * Each name, with its mark, and its coefficient.
   */
  terms: [string, string][];
  /**
   * For reading: `i′ = i + 1`.
   */
  text: string;
}
/**
 * The parts of a sub-state in which the results are equal, and in which they are not.
 */
export interface Delta {
  /**
   * What that says of the new result alone.
   */
  added: string[];
  /**
   * What holds where they differ.
   */
  differing: string[];
  /**
   * What holds where they are equal, unless they never are.
   */
  equal: string[] | null;
  /**
   * What that says of the old result alone.
   */
  removed: string[];
}
/**
 * How one matched variable compares at a point.
 */
export interface PointVariable {
  /**
   * What it stands for.
   */
  kind: VariableKind;
  /**
   * Its name in the old version. The result is `return`, the trace is `(output)`, and the memory
   * behind a parameter `p` is `p[]`.
   */
  name: string;
  /**
   * Its name in the new version, if that is another.
   */
  new_name?: string | null;
  /**
   * What always holds between the two values if they may differ, such as `j′ = j + 5`.
   */
  relation?: string | null;
  /**
   * The old and the new value in a run where they differ, if they are numbers.
   *
   * @minItems 2
   * @maxItems 2
   */
  seen?: [string, string] | null;
  /**
   * Whether it has the same value in both.
   */
  status: Status;
}
/**
 * The proof of an `equivalent` verdict, for all its entries.
 */
export interface Proof {
  /**
   * A sentence that says why there is no certificate, if there is none. The verdict stands.
   */
  missing?: string | null;
  /**
   * How many questions the solver answered with "never".
   */
  obligations: number;
  /**
   * Those questions as an SMT-LIB 2 script, in which every `check-sat` must answer `unsat`.
   * Only if `Options::proof` asks for it, and nothing is `missing`.
   */
  smtlib?: string | null;
  /**
   * The argument, in reading order.
   */
  steps: ProofStep[];
}
/**
 * One part of the argument.
 */
export interface ProofStep {
  /**
   * How many steps it lies within, as an inner loop lies within an outer one.
   */
  depth: number;
  /**
   * The entry whose proof it belongs to.
   */
  entry: string;
  /**
   * What holds, each as a formula: `i′ = 2·i`.
   */
  facts: string[];
  /**
   * Those of the new version's.
   */
  new_lines: number[];
  /**
   * The lines of the old version's loops or functions that it is about.
   */
  old_lines: number[];
  /**
   * What it says. It ends with a colon if there are `facts`.
   */
  sentence: string;
}
/**
 * The proof that the new version is equivalent to the old one once just the causes are undone.
 */
export interface Repair {
  /**
   * The kinds of those assumptions.
   */
  assumptions: AssumptionKind[];
  /**
   * The claim in plain words, with its assumptions.
   */
  sentence: string;
}
/**
 * What was compared. An `equivalent` verdict says nothing beyond it.
 */
export interface Scope {
  /**
   * Every entry, in the order of the old version.
   */
  entries: EntryScope[];
  /**
   * How the new version may.
   */
  new: Exclusions;
  /**
   * How the old version may keep an input out.
   */
  old: Exclusions;
}
/**
 * One entry that was compared.
 */
export interface EntryScope {
  /**
   * The parameters and file-scope variables that both versions receive as inputs.
   */
  inputs: InputScope[];
  /**
   * Its name in the old version.
   */
  name: string;
  /**
   * Whether its old version uses a parameter, standard input, or the result of an external call.
   */
  reads_input: boolean;
}
/**
 * One input of an entry.
 */
export interface InputScope {
  /**
   * Its name in witnesses and regions.
   */
  name: string;
  /**
   * What it ranges over, such as `0..255`. Two inputs with the same text have the same values.
   */
  values: string;
}
/**
 * One input with both outcomes.
 */
export interface Witness {
  /**
   * The arguments of `main` in the same encoding, if a run reads them.
   */
  argv?: string[] | null;
  /**
   * The same input for reading, one assignment an entry: `n = 3`, `a[0] = 7`, `p = NULL`.
   * It starts with any earlier calls, each followed by `NEXT_CALL`, and ends
   * with external results: `read_port() = 7`. Joined by commas, it can be run again.
   */
  assignments: string[];
  /**
   * For the `state` question: the inputs of the earlier calls.
   */
  before?: {
    [k: string]: Value;
  }[];
  /**
   * The results of external calls, in call order. One left out is zero.
   */
  externals?: ExternalResult[];
  /**
   * Parameters and input globals, by the old version's names.
   */
  inputs: {
    [k: string]: Value;
  };
  /**
   * How the outcomes differ.
   */
  kind: WitnessKind;
  /**
   * What the new version does.
   */
  new: Outcome;
  /**
   * What the old version does.
   */
  old: Outcome;
  /**
   * The whole standard input, one character for each byte (U+0000 to U+00FF), if a run reads it.
   */
  stdin?: string | null;
}
/**
 * What one external call gives.
 */
export interface ExternalResult {
  /**
   * The function.
   */
  name: string;
  /**
   * What it writes to other objects that it can reach, by name: a global, a variable whose address
   * an earlier call got, or the elements behind a pointer. A part that is left out is unchanged.
   */
  stores?: {
    [k: string]: Value;
  };
  /**
   * All of that in words that can follow the function's name: `sets count = 1 and returns 7`.
   * Empty if a `void` function writes nothing.
   */
  summary?: string;
  /**
   * Its result.
   */
  value: Value;
  /**
   * What it writes through each pointer argument, by the argument's position from 0.
   */
  writes?: {
    [k: string]: Value;
  };
}
/**
 * One header.
 */
export interface Header {
  /**
   * Its path, such as `util/bits.h`. For `#pragma once` to work, one file must always have one path.
   */
  path: string;
  /**
   * Its contents.
   */
  text: string;
}
/**
 * The user's own headers, as a directory beside each version that is also on its include path.
 */
export interface HeaderFiles {
  /**
   * Those of the new version.
   */
  new?: Header[];
  /**
   * Those of the old version.
   */
  old?: Header[];
}
/**
 * How one version's code may keep an input out of the verdict. `false` is proved, `true` is not.
 */
export interface Exclusions {
  /**
   * It may drop one by an assumption, however that is spelt.
   */
  assumes: boolean;
  /**
   * It may overflow on one on which the other version does not.
   */
  overflows_alone: boolean;
}
/**
 * What one version does on one input.
 */
export interface Outcome {
  /**
   * Why it faults, if it does.
   */
  cause?: FaultCause | null;
  /**
   * The line where the run returns, exits or faults, or of the loop that it never leaves.
   */
  line?: number | null;
  /**
   * The globals and cells whose final value differs from the other version's, such as `a[0]`.
   */
  memory?: {
    [k: string]: Value;
  };
  /**
   * How the run ends.
   */
  outcome: OutcomeKind;
  /**
   * The line of its first signed overflow.
   */
  overflow_line?: number | null;
  /**
   * The outcome in words, with what sets it apart: `returns 1 and leaves a[0] = 7`.
   */
  summary: string;
  /**
   * What it prints and calls, in order.
   */
  trace?: Event[];
  /**
   * The value returned, or given to `exit`.
   */
  value?: Value | null;
}
/**
 * The answer to one side question.
 */
export interface SideQuestion {
  /**
   * The function that the witness is an input of, if that is not the report's entry.
   */
  entry?: string | null;
  /**
   * What is known.
   */
  status: Status;
  /**
   * The evidence for `differs`.
   */
  witness?: Witness | null;
}
/**
 * What a check cost, and why it ended.
 */
export interface Stats {
  /**
   * The time taken, filled in by whoever owns a clock.
   */
  millis: number;
  /**
   * The steps counted, which are the same on every machine.
   */
  steps: number;
  /**
   * Why the work ended. `None` in a partial report, while it goes on.
   */
  stop: Stop | null;
}
/**
 * How to compare two versions. The default is what `lockstep check` does with no flags.
 */
export interface Options {
  /**
   * C conditions on the inputs. An input that makes one false is dropped.
   */
  assume?: string[];
  /**
   * Macros that both versions start with, each as `NAME` or `NAME=VALUE`.
   */
  define?: string[];
  /**
   * The numeric domain of `correlate` and `speculate`. By default the cheapest that decides.
   */
  domain?: Domain | null;
  /**
   * The method to use.
   */
  engine?: Engine;
  /**
   * The function to compare. By default `main`, or else every function that other code can call.
   */
  entry?: string | null;
  /**
   * The user's own headers.
   */
  headers?: HeaderFiles;
  /**
   * What signed overflow means.
   */
  ints?: IntegerModel;
  /**
   * Variables that correspond though their names differ, each as `old=new`.
   */
  match?: string[];
  /**
   * Whether sub-states with the same equal variables are joined outside loop heads.
   */
  partition?: Partition;
  /**
   * After how many windows `speculate` partitions.
   */
  partition_every?: number;
  /**
   * Whether the report gets its `edits`, and points whichever engine
   * decides the pair. They are worked out after the verdict.
   */
  points?: boolean;
  /**
   * Whether an `equivalent` verdict gets a `Proof` with its SMT-LIB script,
   * whichever engine reached it. That may take as long again as the check.
   */
  proof?: boolean;
  /**
   * External functions whose result depends only on their arguments and on memory.
   */
  pure?: string[];
  /**
   * Whether the old version defines the valid inputs. Those on which it faults, overflows, never
   * ends, ignores a failed read or is a `main` with a non-zero exit status are dropped.
   */
  reference?: boolean;
  /**
   * Whether `summaries` explores more code when a difference may be spurious.
   */
  refine?: Refine;
  /**
   * A limit on the work that does not depend on the clock.
   */
  steps?: number | null;
  /**
   * The seconds after which whoever owns a clock interrupts the check.
   */
  timeout?: number;
  /**
   * How many turns of a changed loop or recursion `summaries` explores before it refines.
   */
  unwind?: number;
  /**
   * Which sub-states are widened together at a loop head.
   */
  widening?: Widening;
  /**
   * How many steps `speculate` shares out at a time. By default it tries growing windows.
   */
  window?: number | null;
}
