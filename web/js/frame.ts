// The script of dist/frame.html: one <lockstep-diff>, set by the frame's address.

import type { FrameMessage } from "./embed/frames.ts";

/** Anyone can write this address, so it cannot set an attribute that fetches, links or names a storage key. */
const PARAMETERS = ["theme", "readonly", "mode", "view", "point", "step", "input"];

const element = document.createElement("lockstep-diff");
for (const [name, value] of new URLSearchParams(location.search)) {
  if (PARAMETERS.includes(name)) element.setAttribute(name, value);
}
const open = (): void => element.setAttribute("link", location.hash);
open();
addEventListener("hashchange", open);
document.documentElement.style.colorScheme = element.getAttribute("theme") ?? "";
document.body.append(element);

// The page around the frame wrote the code that these are about, or lets its reader write it.
const postToParent = (message: FrameMessage): void => parent.postMessage(message, "*");
element.addEventListener("verdict", ({ detail }) => {
  const solved = element.dataset.solved === undefined ? null : element.dataset.solved === "true";
  postToParent({ type: "lockstep:verdict", report: detail, solved });
});
const postHeight = (): void => {
  postToParent({
    type: "lockstep:height",
    height: Math.ceil(element.getBoundingClientRect().height),
  });
};
new ResizeObserver(postHeight).observe(element);
addEventListener("message", ({ data }: MessageEvent<FrameMessage | null>) => {
  if (data?.type === "lockstep:measure") postHeight();
});
