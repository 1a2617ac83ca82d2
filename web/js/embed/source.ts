// Where an element's code comes from.

/** One version: its text, or where to fetch it. */
export type Version = { text: string } | { url: string };

export type Source =
  | { old?: Version; new?: Version }
  /** The inside of a `lockstep` block. */
  | { block: string }
  /** The name of one of the gallery's examples. */
  | { example: string }
  /** A share link, or its fragment. */
  | { link: string };

export function getSource(host: Element): Source {
  const [example, link] = [host.getAttribute("example"), host.getAttribute("link")];
  if (example !== null) return { example };
  if (link !== null) return { link };
  const versions = { old: getVersion(host, "old"), new: getVersion(host, "new") };
  if (versions.old ?? versions.new) return versions;
  const block = extractCode(host.querySelector("pre, script, textarea") ?? host);
  return block === "" ? {} : { block };
}

function getVersion(host: Element, side: "old" | "new"): Version | undefined {
  const [text, url] = [host.getAttribute(side), host.getAttribute(`${side}-src`)];
  if (text !== null) return { text };
  if (url !== null) return { url };
  const child = host.querySelector(`:scope > [slot=${side}]`);
  return child === null ? undefined : { text: extractCode(child) };
}

/** The text of an element, without the blank lines and the margin of the HTML around it. */
function extractCode(element: Element): string {
  const copy = (element.querySelector("code") ?? element).cloneNode(true) as Element;
  for (const extra of copy.querySelectorAll("button, .linenos")) extra.remove();
  for (const end of copy.querySelectorAll("br")) end.replaceWith("\n");
  const text = (copy.textContent ?? "").replace(/^\s*\n/, "").trimEnd();
  const indents = text.match(/^[ \t]*(?=\S)/gm) ?? [];
  const margin = indents.reduce((minimum, { length }) => Math.min(minimum, length), text.length);
  return text.replace(/^[ \t]+/gm, (indent) => indent.slice(margin));
}
