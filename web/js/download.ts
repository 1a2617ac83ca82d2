// Offers data as a file.

/** Long enough for any browser to have begun a download. */
const REVOKE_DELAY_MS = 60_000;

export function downloadFile(name: string, contents: string | Uint8Array): void {
  const href = URL.createObjectURL(new Blob([contents as BlobPart]));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), REVOKE_DELAY_MS);
}
