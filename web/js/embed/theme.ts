// Chooses an element's theme. Hosts switch themes by classes, attributes, sheets or media queries,
// and few set `color-scheme`. The one sign that all give is the colour of their text.

/**
 * Themes `stage` whenever the host's text changes colour. The result does so at once, and rejects a
 * `theme` attribute that it does not know.
 */
export function followTheme(host: HTMLElement, root: ShadowRoot, stage: HTMLElement): () => void {
  const apply = (): void => {
    const attributeValue = host.getAttribute("theme") ?? "auto";
    if (!["auto", "light", "dark"].includes(attributeValue)) {
      throw new Error(
        `\`theme\` cannot be \`${attributeValue}\`: expected \`auto\`, \`light\` or \`dark\`.`,
      );
    }
    stage.style.colorScheme = attributeValue === "auto" ? detectHostTheme(host) : attributeValue;
  };
  const follow = (): void => {
    if ((host.getAttribute("theme") ?? "auto") === "auto") apply();
  };
  // The probe inherits the colour, and has a transition that signals each change.
  const probe = document.createElement("span");
  probe.className = "probe";
  probe.addEventListener("transitionend", follow);
  // Nothing has a transition while it is hidden, so look again when it comes back.
  new ResizeObserver(follow).observe(host);
  root.append(probe);
  return apply;
}

let canvas: OffscreenCanvasRenderingContext2D | null | undefined;

function detectHostTheme(host: Element): "light" | "dark" {
  const { color } = getComputedStyle(host);
  const [red = 0, green = 0, blue = 0] = color.startsWith("rgb")
    ? (color.match(/[\d.]+/g) ?? []).map(Number)
    : getColorChannels(color);
  return 0.299 * red + 0.587 * green + 0.114 * blue > 140 ? "dark" : "light";
}

/** The channels of a colour in any other notation, such as `oklch()`. */
function getColorChannels(color: string): Iterable<number> {
  canvas ??= new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  if (canvas === null) return [];
  canvas.fillStyle = color;
  canvas.clearRect(0, 0, 1, 1);
  canvas.fillRect(0, 0, 1, 1);
  return canvas.getImageData(0, 0, 1, 1).data;
}
