// A failure that a retry may cure, unlike an author's error.
//
// It is recognised by its name, because embed.js and element.js are bundled separately.

export const DOWNLOAD_ERROR = "DownloadError";

export function createDownloadError(message: string): Error {
  return Object.assign(new Error(message), { name: DOWNLOAD_ERROR });
}
