// The script of grade.html: takes the files, runs the pool, and stores the session.

import { zipSync } from "fflate";
import type { GradedSubmission, IntegerModel, Options, Report } from "../package/lockstep.js";
import { downloadFile } from "./download.ts";
import {
  listEntry,
  MAX_SUBMISSION_COUNT,
  MAX_TOTAL_MEGABYTES,
  type NamedFile,
  readReference,
  readSubmissions,
} from "./grading/files.ts";
import { gradeClass, type SourceFile } from "./grading/pool.ts";
import {
  clearStorage,
  createReportCache,
  loadSession,
  type Session,
  saveSession,
} from "./grading/storage.ts";
import { formatCount, GradeTable, getElement } from "./grading/table.ts";
import { loadTeachingModule } from "./teaching-module.ts";

/** How often the table is drawn while it fills. */
const DRAW_INTERVAL_MS = 250;
/** Without it, Excel reads a CSV file in the system's code page. */
const BYTE_ORDER_MARK = "\ufeff";

/** The files in the form. */
let reference: Session["reference"] | undefined;
let submissions: SourceFile[] = [];
/** What the table shows. */
let session: Session | undefined;
/** Defined while grading runs. */
let controller: AbortController | undefined;

const table = new GradeTable((row) => runAction(() => openComparison(row)));
const getField = (id: string): HTMLInputElement => getElement<HTMLInputElement>(id);

/** Shows the error of `action`, if it has one. */
async function runAction(action: () => unknown): Promise<void> {
  showError("");
  try {
    await action();
  } catch (error) {
    showError((error as Error).message);
  }
  drawState();
}

function showError(message: string): void {
  getElement("error").textContent = message;
}

/** Grading starts by itself unless that would replace results. */
async function takeFiles(
  referenceFile: File | undefined,
  files: NamedFile[] | undefined,
): Promise<void> {
  if (referenceFile !== undefined) reference = await readReference(referenceFile);
  if (files !== undefined) submissions = await readSubmissions(files);
  if (session === undefined && reference !== undefined && submissions.length > 0)
    await startSession();
}

async function takeDrop(entries: FileSystemEntry[], target: Element): Promise<void> {
  const files = (await Promise.all(entries.map(listEntry))).flat();
  const loose = files.filter(({ path }) => !path.includes("/") && path.endsWith(".c"));
  // One file is the reference, unless it is dropped alone on the submissions.
  const isSubmission = target.closest("#submissions-zone") !== null && files.length === 1;
  const first = loose.length === 1 && !isSubmission ? loose[0] : undefined;
  const rest = files.filter((file) => file !== first);
  await takeFiles(first?.file, first !== undefined && rest.length === 0 ? undefined : rest);
}

async function startSession(): Promise<void> {
  if (reference === undefined || !getElement<HTMLFormElement>("form").reportValidity()) return;
  const pathFilter = getField("path-filter").value.trim();
  if (!submissions.some(({ path }) => path.includes(pathFilter)))
    throw new Error(`No submission's path contains “${pathFilter}”.`);
  const [entry, assume] = ["entry", "assume"].map((id) => getField(id).value.trim());
  const options: Options = {
    timeout: getField("timeout").valueAsNumber,
    ints: getField("ints").value as IntegerModel,
    entry: entry || null,
    assume: assume ? [assume] : [],
  };
  controller?.abort();
  const next = {
    id: `${Date.now()} ${Math.random()}`,
    reference,
    submissions,
    pathFilter,
    options,
  };
  session = next;
  await clearStorage();
  await storeSession(next);
  await runSession(next);
}

async function runSession(current: Session): Promise<void> {
  if (session !== current) return;
  controller?.abort();
  const own = new AbortController();
  controller = own;
  table.setGrades([], []);
  drawState();
  const timer = setInterval(drawState, DRAW_INTERVAL_MS);
  try {
    const request = {
      reference: current.reference.source,
      submissions: listSelected(current),
      options: current.options,
    };
    const onRow = (row: GradedSubmission): void => table.setRow(row);
    const result = await gradeClass(request, {
      signal: own.signal,
      onRow,
      cache: createReportCache(current),
    });
    await storeSession({ ...current, result });
    current.result = result;
    if (!own.signal.aborted) table.setGrades(result.grades.submissions, result.grades.groups);
  } catch (error) {
    if (own.signal.aborted) return;
    const [diagnostic] = ((error as Error).cause as Report | undefined)?.diagnostics ?? [];
    if (diagnostic === undefined) throw error;
    session = undefined;
    const location =
      diagnostic.file === "options"
        ? "Nothing was graded"
        : `${current.reference.path}, line ${diagnostic.line}`;
    throw new Error(`${location}: ${diagnostic.message}.`);
  } finally {
    clearInterval(timer);
    if (controller === own) controller = undefined;
  }
}

async function storeSession(current: Session): Promise<void> {
  getElement("unsaved").hidden = await saveSession(current);
}

function listSelected(current: Session): SourceFile[] {
  return current.submissions.filter(({ path }) => path.includes(current.pathFilter));
}

async function openComparison(row: GradedSubmission): Promise<void> {
  const file = session?.submissions.find(({ path }) => path === row.path);
  if (session === undefined || file === undefined || !("source" in file))
    throw new Error(row.report.headline);
  const { create_fragment } = await loadTeachingModule();
  const input = row.report.witness?.assignments.join(", ") ?? "";
  const fragment = create_fragment(
    session.reference.source,
    file.source,
    JSON.stringify(session.options),
    input,
  );
  window.open(`./${fragment}`, "_blank", "noopener");
}

function drawState(): void {
  const [isRunning, result] = [controller !== undefined, session?.result];
  getElement("reference-name").textContent = reference?.path ?? "Drop the correct solution here.";
  getElement("submission-count").textContent =
    submissions.length > 0
      ? formatCount(submissions.length, "submission")
      : "Drop a directory or a zip archive here.";
  getField("start").disabled = reference === undefined || submissions.length === 0;
  getField("csv").disabled = result === undefined;
  getField("tests").disabled = !result?.tests.length;
  getElement("pause").hidden = result !== undefined;
  getElement("pause").textContent = isRunning ? "Pause" : "Resume";
  getElement("results").hidden = session === undefined;
  if (session === undefined) return;
  const total = listSelected(session).length;
  const verdicts = (["equivalent", "different", "unknown", "error"] as const).map(
    (verdict) => `${table.countVerdict(verdict)} ${verdict}`,
  );
  const state = result
    ? `Graded ${formatCount(total, "submission")}`
    : `${isRunning ? "Grading" : "Paused"}, ${table.rowCount} of ${total}`;
  const summary = `${state} against ${session.reference.path}: ${verdicts.join(", ")}.`;
  if (getElement("summary").textContent !== summary) getElement("summary").textContent = summary;
  getElement("summary").ariaBusy = String(isRunning);
  Object.assign(getElement("progress"), {
    max: total,
    value: table.rowCount,
    hidden: result !== undefined,
  });
  table.draw();
}

async function restoreSession(): Promise<void> {
  const stored = await loadSession();
  if (stored === undefined || reference !== undefined || submissions.length > 0) return;
  session = stored;
  ({ reference, submissions } = stored);
  const { timeout, ints, entry, assume } = stored.options;
  const values = { timeout, ints, entry, assume: assume?.[0], "path-filter": stored.pathFilter };
  for (const [id, value] of Object.entries(values)) getField(id).value = String(value ?? "");
  if (stored.result === undefined) await runSession(stored);
  else table.setGrades(stored.result.grades.submissions, stored.result.grades.groups);
}

function addListeners(): void {
  for (const id of ["reference", "directory", "archive"]) {
    const field = getField(id);
    getElement(`choose-${id}`).onclick = () => field.click();
    field.onchange = () => {
      const files = Array.from(field.files ?? [], (file) => ({
        path: file.webkitRelativePath || file.name,
        file,
      }));
      // Choosing the same file again must read it again.
      field.value = "";
      runAction(() =>
        id === "reference" ? takeFiles(files[0]?.file, undefined) : takeFiles(undefined, files),
      );
    };
  }
  addEventListener("dragover", (event) => event.preventDefault());
  addEventListener("drop", (event) => {
    const entries = Array.from(event.dataTransfer?.items ?? []).flatMap(
      (item) => item.webkitGetAsEntry() ?? [],
    );
    if (entries.length === 0) return;
    event.preventDefault();
    runAction(() => takeDrop(entries, event.target as Element));
  });
  getElement("form").onsubmit = (event) => {
    event.preventDefault();
    runAction(startSession);
  };
  const actions: Record<string, () => unknown> = {
    pause: () => (controller ? controller.abort() : session && runSession(session)),
    csv: () => downloadFile("grades.csv", BYTE_ORDER_MARK + session?.result?.csv),
    tests: () => {
      const files = session?.result?.tests.map(({ name, contents }) => [
        name,
        Uint8Array.from(contents),
      ]);
      downloadFile("tests.zip", zipSync(Object.fromEntries(files ?? [])));
    },
    clear: async () => {
      if (!confirm("Remove the submissions and their grades from this browser?")) return;
      controller?.abort();
      [session, reference, submissions] = [undefined, undefined, []];
      await clearStorage();
    },
  };
  for (const [id, action] of Object.entries(actions))
    getElement(id).onclick = () => runAction(action);
}

// Both throw where storage is blocked, and the page works without them.
try {
  document.body.dataset.theme = localStorage.getItem("lockstep.theme") ?? "auto";
  navigator.serviceWorker?.register("service-worker.js").catch(() => undefined);
} catch {}
getElement("limits").textContent =
  `Up to ${MAX_SUBMISSION_COUNT} *.c files, and ${MAX_TOTAL_MEGABYTES} MB unpacked.`;
addListeners();
runAction(restoreSession);
