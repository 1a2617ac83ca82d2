// The messages between a frame and its parent, and the listener that gives the frame its height.

import type { Report } from "../../package/report.js";

export type FrameMessage =
  | { type: "lockstep:height"; height: number }
  /** `solved` is null unless the frame is an exercise. */
  | { type: "lockstep:verdict"; report: Report; solved: boolean | null }
  /** From the page: it may have missed the last height. */
  | { type: "lockstep:measure" };

/** A frame can change nothing but its own height, so its origin does not matter. */
export function fitFrames(): void {
  const frames = (): HTMLIFrameElement[] => [...document.querySelectorAll("iframe")];
  addEventListener("message", ({ data, source }: MessageEvent<FrameMessage | null>) => {
    const frame = frames().find((candidate) => candidate.contentWindow === source);
    if (data?.type !== "lockstep:height" || frame === undefined) return;
    frame.style.boxSizing = "content-box";
    frame.style.height = `${Number(data.height)}px`;
  });
  for (const frame of frames().filter((candidate) => candidate.src.includes("/frame.html"))) {
    frame.contentWindow?.postMessage({ type: "lockstep:measure" } satisfies FrameMessage, "*");
  }
}
