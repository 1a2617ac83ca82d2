// Reads the `lockstep` blocks of the project's own Markdown, which all have the form of a diff.

export interface Block {
  old: string;
  new: string;
  /** In order, with `expect` among them. */
  settings: [key: string, value: string][];
}

export function blocksOf(markdown: string): Block[] {
  return [...markdown.matchAll(/^```lockstep\n(.*?)\n```$/gms)].map(([, body = ""]) => {
    const lines = body.split("\n").filter((line) => !line.startsWith("//!"));
    const without = (mark: string): string =>
      lines.flatMap((line) => (line[0] === mark ? [] : `${line.replace(/^[-+]/, "")}\n`)).join("");
    const settings = [...body.matchAll(/^\/\/! ([\w-]+): (.*)$/gm)];
    return {
      old: without("+"),
      new: without("-"),
      settings: settings.map(([, key = "", value = ""]) => [key, value]),
    };
  });
}
