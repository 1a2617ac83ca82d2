// dist/lockstep.js, the JavaScript API. It is declared and described in web/package/lockstep.d.ts.

import type * as api from "../package/lockstep.js";
import { gradeClass } from "./grading/pool.ts";
import { checker } from "./shared-checker.ts";

export const check: typeof api.check = async (oldSource, newSource, options = {}) => {
  if (typeof oldSource !== "string" || typeof newSource !== "string") {
    throw new TypeError("the two versions must be strings");
  }
  const { signal, onProgress, rest } = splitOptions(options);
  return checker.check({ old: oldSource, new: newSource, options: rest }, { signal, onProgress });
};

export const grade: typeof api.grade = async (reference, submissions, options = {}) => {
  if (typeof reference !== "string") throw new TypeError("the reference must be a string");
  const isFile = (file: api.Submission): boolean =>
    typeof file?.path === "string" && typeof file.source === "string";
  if (!Array.isArray(submissions) || !submissions.every(isFile)) {
    throw new TypeError("the submissions must be an array of `{ path, source }`, both strings");
  }
  // A lone surrogate does not survive UTF-8.
  const paths = submissions.map(({ path }) => path).filter((path) => !/\p{Surrogate}/u.test(path));
  if (new Set(paths).size < submissions.length)
    throw new TypeError("the paths must be distinct and well formed");
  const { signal, onProgress, rest } = splitOptions(options);
  const { jobs, ...checkOptions } = rest as api.GradeOptions;
  if (jobs !== undefined && !(Number.isInteger(jobs) && jobs > 0))
    throw new TypeError("`jobs` must be a positive integer");
  // JSON has no infinity.
  if (checkOptions.timeout === Infinity) checkOptions.timeout = Number.MAX_SAFE_INTEGER;
  const request = structuredClone({
    reference,
    submissions: submissions.map(({ path, source }) => ({ path, source })),
    options: checkOptions,
  });
  return (await gradeClass(request, { signal, jobCount: jobs, onRow: onProgress })).grades;
};

/** Separates the means to watch and stop from the options of the engine that are defined. */
function splitOptions<T>(options: { signal?: AbortSignal; onProgress?: (progress: T) => void }): {
  signal: AbortSignal;
  onProgress: (progress: T) => void;
  rest: object;
} {
  if (typeof options !== "object" || options === null || Array.isArray(options)) {
    throw new TypeError("the options must be an object");
  }
  const { signal = new AbortController().signal, onProgress = () => undefined, ...rest } = options;
  if (typeof onProgress !== "function") throw new TypeError("`onProgress` must be a function");
  const given = Object.entries(rest).filter(([, value]) => value !== undefined);
  return { signal, onProgress, rest: Object.fromEntries(given) };
}
