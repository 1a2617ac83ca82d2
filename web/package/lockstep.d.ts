import type { Options, Report, Verdict, Witness } from "./report.js";

export type * from "./report.js";

/** The command line's options by their JSON names, and the means to watch and stop a check. */
export interface CheckOptions extends Options {
  /** Cancels the check, which then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Receives what is known so far. Every claim in a partial report is true. */
  onProgress?: (partial: Report) => void;
}

/**
 * Compares two versions of a C file in a worker, and resolves to the report that
 * `lockstep check --format json` prints.
 *
 * Code that is rejected gives a report too, with the verdict `error`. An option that is unknown or
 * has a bad value rejects with a `TypeError`.
 */
export function check(
  oldSource: string,
  newSource: string,
  options?: CheckOptions,
): Promise<Report>;

/** One student's file. */
export interface Submission {
  /** Its name in the grades, which no other submission has. */
  path: string;
  source: string;
}

/** The options of each check, and the means to watch and stop the grading. */
export interface GradeOptions extends Options {
  /** The number of workers. By default one for each core, up to 8. */
  jobs?: number;
  /** Cancels the grading, which then rejects with the signal's reason. */
  signal?: AbortSignal;
  /** Receives each row as it becomes known, with no group yet, and again if it may have changed. */
  onProgress?: (row: GradedSubmission) => void;
}

/** The result for one submission. */
export interface GradedSubmission {
  path: string;
  verdict: Verdict;
  /** An index into `groups`, if the verdict is `different`. */
  group: number | null;
  /** The witness as text, as in the CSV. All three are empty if there is none. */
  input: string;
  expected: string;
  actual: string;
  report: Report;
}

/** The submissions that fail the same witnesses with the same outcomes. */
export interface SubmissionGroup {
  headline: string;
  /** The simplest witness that they fail, as the representative fails it. */
  witness: Witness;
  /** Sorted. The first is the representative. */
  paths: string[];
  /** Whether, on every witness that they fail, only white space in standard output differs. */
  whitespace_only: boolean;
}

export interface Grades {
  schema: number;
  /** Sorted by path. */
  submissions: GradedSubmission[];
  /** The largest first. */
  groups: SubmissionGroup[];
}

/**
 * Checks each submission against a reference in a pool of workers, and resolves to the grades that
 * `lockstep grade --format json` prints.
 *
 * A bad option rejects with a `TypeError`. A reference that is refused rejects with an `Error` whose
 * `cause` is the report.
 */
export function grade(
  referenceSource: string,
  submissions: Submission[],
  options?: GradeOptions,
): Promise<Grades>;
