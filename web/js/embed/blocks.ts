// Wraps each fenced `lockstep` block of a page in a <lockstep-diff>.

/** What Markdown tools make of the fence. Where two nest, the outer comes first in the document. */
const BLOCKS = [
  "pre:has(> code[class~=language-lockstep i])", // CommonMark: mdBook, MkDocs, Hugo
  "pre[class~=lockstep i]", // Pandoc, Material for MkDocs
  "pre[class~=language-lockstep i]", // Prism
  "div[class~=language-lockstep i]:has(pre)", // Jekyll
  "div[class~=highlight-lockstep i]", // Sphinx
].join();

/** Also those that arrive later, as they do in sites that change pages without loading one. */
export function upgradeBlocks(): void {
  upgradeIn(document.documentElement);
  new MutationObserver((records) => {
    for (const node of records.flatMap((record) => [...record.addedNodes])) {
      if (node instanceof Element && node.isConnected) upgradeIn(node);
    }
  }).observe(document, { childList: true, subtree: true });
}

function upgradeIn(root: Element): void {
  for (const block of [root, ...root.querySelectorAll(BLOCKS)]) {
    if (!block.matches(BLOCKS) || block.closest("lockstep-diff") !== null) continue;
    const element = document.createElement("lockstep-diff");
    block.replaceWith(element);
    element.append(block);
  }
}
