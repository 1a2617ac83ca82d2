// Runs the tasks of crates/grading's scheduler on a pool of workers. The API and the page share it.

import type { GradedSubmission, Grades, Options, Report } from "../../package/lockstep.js";
import { Checker } from "../checker.ts";
import { countCores } from "../platform.ts";
import { addresses } from "../shared-checker.ts";
import { loadTeachingModule } from "../teaching-module.ts";

/** A file's text, or why it cannot be read, as a lower-case clause. */
export type SourceFile = { path: string; source: string } | { path: string; error: string };

export interface GradingRequest {
  reference: string;
  /** Their paths are distinct. */
  submissions: SourceFile[];
  options: Options;
}

export interface GradingHooks {
  signal: AbortSignal;
  jobCount?: number | undefined;
  onRow: (row: GradedSubmission) => void;
  /** Holds the reports of this request's checks, so that grading can resume. */
  cache?: ReportCache;
}

export interface ReportCache {
  get(key: string): Promise<Report | undefined>;
  set(key: string, report: Report): Promise<void>;
}

export interface GradingResult {
  grades: Grades;
  csv: string;
  tests: { name: string; contents: number[] }[];
}

/** `lockstep_grading::Task` and `TaskResult`. */
interface Task {
  id: number;
  submission: number | null;
  kind: "check" | "replay";
  options: Options & { timeout: number };
  inputs: unknown[];
}
type TaskResult = { report: Report } | { replay: unknown } | { crash: string };

/** Each worker may use 400 MB, so more are started only on request. */
const MAX_DEFAULT_JOB_COUNT = 8;
/** How long after its timeout a worker that has not answered is terminated. */
const STOP_GRACE_MS = 10_000;
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Rejects if it is cancelled, or with an error whose `cause` is the report on a bad reference. */
export async function gradeClass(
  request: GradingRequest,
  hooks: GradingHooks,
): Promise<GradingResult> {
  const { Grader } = await loadTeachingModule();
  const byPath = new Map(request.submissions.map((file) => [file.path, file]));
  let grader: InstanceType<typeof Grader>;
  try {
    grader = new Grader([...byPath.keys()], JSON.stringify(request.options));
  } catch (error) {
    throw new TypeError(`bad option: ${(error as Error).message}`);
  }
  const reportRow = (index: number | undefined): void => {
    const row = index === undefined ? undefined : grader.get_row(index);
    if (row !== undefined) hooks.onRow(JSON.parse(row));
  };
  const pool = new Pool(request.reference, hooks.cache);
  const jobCount = hooks.jobCount ?? Math.min(countCores(), MAX_DEFAULT_JOB_COUNT);
  const running = new Map<number, Promise<[number, TaskResult]>>();
  const cancel = (): void => pool.close();
  hooks.signal.addEventListener("abort", cancel);
  try {
    hooks.signal.throwIfAborted();
    const sources = grader.list_paths().map((path, index) => {
      const file = byPath.get(path) as SourceFile;
      if ("source" in file) return file.source;
      grader.reject_submission(index, file.error);
      reportRow(index);
      return "";
    });
    while (!grader.is_finished()) {
      while (running.size < jobCount) {
        const task: Task | null = JSON.parse(grader.take_task() ?? "null");
        if (task === null) break;
        const source = task.submission === null ? undefined : sources[task.submission];
        running.set(
          task.id,
          pool.runTask(task, source).then((result) => [task.id, result]),
        );
      }
      const [id, result] = await Promise.race(running.values());
      hooks.signal.throwIfAborted();
      running.delete(id);
      reportRow(grader.record_result(id, JSON.stringify(result)));
      hooks.signal.throwIfAborted();
    }
    const error: Report | null = JSON.parse(grader.get_reference_error() ?? "null");
    if (error !== null) throw new Error(error.headline, { cause: error });
    return {
      grades: JSON.parse(grader.collect_grades()),
      csv: grader.format_csv(),
      tests: JSON.parse(grader.export_tests()),
    };
  } finally {
    hooks.signal.removeEventListener("abort", cancel);
    pool.close();
    grader.free();
  }
}

/** One worker for each task in flight. */
class Pool {
  readonly #reference: string;
  readonly #cache: ReportCache | undefined;
  readonly #idle: Checker[] = [];
  readonly #busy = new Set<AbortController>();
  #isClosed = false;

  constructor(reference: string, cache: ReportCache | undefined) {
    this.#reference = reference;
    this.#cache = cache;
  }

  /** Never rejects. `source` is undefined if the task is about the reference alone. */
  async runTask(task: Task, source: string | undefined): Promise<TaskResult> {
    try {
      if (task.kind === "replay") return { replay: await this.#ask(task, source) };
      const key = JSON.stringify([task.submission, task.options]);
      const cached = await this.#cache?.get(key);
      const report = cached ?? ((await this.#ask(task, source)) as Report);
      if (cached === undefined) await this.#cache?.set(key, report);
      return { report };
    } catch (error) {
      return { crash: `the check failed: ${(error as Error).message.replace(/\.$/, "")}` };
    }
  }

  /** Cancels the tasks in flight, and terminates every worker. */
  close(): void {
    this.#isClosed = true;
    for (const controller of this.#busy) controller.abort();
    for (const checker of this.#idle.splice(0)) checker.releaseWorker();
  }

  async #ask({ kind, options, inputs }: Task, source: string | undefined): Promise<unknown> {
    if (this.#isClosed) throw new Error("grading has ended");
    const checker = this.#idle.pop() ?? new Checker(addresses);
    const controller = new AbortController();
    const timer = setTimeout(
      () => controller.abort(new Error(`it did not stop at the timeout of ${options.timeout} s`)),
      Math.min(options.timeout * 1000 + STOP_GRACE_MS, MAX_TIMER_MS),
    );
    this.#busy.add(controller);
    let isReusable = false;
    try {
      const pair = { old: this.#reference, new: source ?? this.#reference };
      const request = { ...pair, options, ask: kind, inputs, alone: source === undefined };
      const answer = await checker.ask(request, controller.signal);
      // A worker never returns memory, and the next submission would start at the limit.
      isReusable = (answer as Partial<Report>).stats?.stop !== "memory";
      return answer;
    } finally {
      clearTimeout(timer);
      this.#busy.delete(controller);
      if (isReusable && !this.#isClosed) this.#idle.push(checker);
      else checker.releaseWorker();
    }
  }
}
