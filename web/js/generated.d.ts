// What the build supplies, declared here so that the source is checked without one.

/** Addresses, relative to the bundle that names them. */
declare const WORKER_FILE: string;
declare const ENGINE_FILE: string;
declare const VIEWS_FILE: string;
declare const TEACHING_FILE: string;
declare const LESSON_FILES_FILE: string;
/** The playground's first pair and its report, or null in an element, as JSON. */
declare const OPENING: string;
/** The style sheet of an element's shadow root. */
declare const STYLES: string;

/** wasm-bindgen's glue for crates/wasm. */
declare module "lockstep-wasm" {
  export function initSync(source: { module: WebAssembly.Module }): unknown;
  export function answer(request: unknown, post: (reply: unknown) => void): void;
}

/** wasm-bindgen's glue for crates/teaching-wasm. A structured value is JSON text. */
declare module "lockstep-teaching-wasm" {
  export default function init(source: { module_or_path: WebAssembly.Module }): Promise<unknown>;
  export function decode_source(bytes: Uint8Array): string;
  export function create_fragment(
    old: string,
    next: string,
    options: string,
    input: string,
  ): string;
  export function read_lesson(markdown: string): string;

  export class Grader {
    constructor(paths: string[], options: string);
    list_paths(): string[];
    reject_submission(index: number, message: string): void;
    take_task(): string | undefined;
    record_result(id: number, result: string): number | undefined;
    is_finished(): boolean;
    get_reference_error(): string | undefined;
    get_row(index: number): string | undefined;
    collect_grades(): string;
    format_csv(): string;
    export_tests(): string;
    free(): void;
  }
}

/** wasm-bindgen's glue for web/src. */
declare module "lockstep-web" {
  export default function init(source: { module_or_path: WebAssembly.Module }): Promise<unknown>;

  /** See web/src/embed/mod.rs. */
  export class Embed {
    constructor(
      parent: Element,
      request: string,
      onEdit: (json: string) => boolean,
      onReport: (json: string | undefined, isSolved: boolean | undefined) => void,
    );
    destroy(): void;
  }
}
