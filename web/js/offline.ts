// The service worker: after one visit, the site works with no network.
//
// Invariant: a page only ever gets the files of its own build. They are named by their content, a
// build is cached completely or not at all, and it is dropped only once no page that it served is open,
// which is why a new service worker is left to wait.

/** What offline-build.ts supplies. */
declare const BUILD: {
  name: string;
  /** The files that are named by their content. */
  files: string[];
  /** Each of the others, with those of `files` that it names. */
  entries: Record<string, string[]>;
};

/** As much of a service worker's scope as is used here. Its full types clash with the DOM's. */
interface Scope {
  registration: { scope: string };
  clients: { claim: () => Promise<void> };
  oninstall: (event: Extendable) => void;
  onactivate: (event: Extendable) => void;
  onfetch: (event: {
    request: Request;
    respondWith: (response: Promise<Response>) => void;
  }) => void;
}

interface Extendable {
  waitUntil: (work: Promise<unknown>) => void;
}

/** How long the network may take over an entry before the cached one is shown. */
const NETWORK_TIMEOUT_MS = 3000;

const FRONT_PAGE = "index.html";

const worker = self as unknown as Scope;
const root = worker.registration.scope;
/** Two copies of the site may share an origin, and so its caches. */
const cachePrefix = `lockstep ${root} `;
const ownCache = cachePrefix + BUILD.name;

worker.oninstall = (event): void => event.waitUntil(cacheBuild());
worker.onactivate = (event): void => event.waitUntil(deleteEarlierCaches());
worker.onfetch = (event): void => {
  const { request } = event;
  if (request.method !== "GET" || !request.url.startsWith(root)) return;
  const [name = ""] = request.url.slice(root.length).split(/[?#]/);
  const entry = name || FRONT_PAGE;
  if (Object.hasOwn(BUILD.entries, entry)) event.respondWith(fetchNetworkFirst(request, entry));
  else if (request.mode !== "navigate") event.respondWith(fetchCacheFirst(request));
};

async function cacheBuild(): Promise<void> {
  const entries = await Promise.all(Object.entries(BUILD.entries).map(fetchEntry));
  const cache = await caches.open(ownCache);
  await cache.addAll(BUILD.files.map((name) => root + name));
  await Promise.all(entries.map(([name, response]) => cache.put(root + name, response)));
}

async function fetchEntry([name, files]: [string, string[]]): Promise<[string, Response]> {
  const response = await fetch(name === FRONT_PAGE ? root : root + name, { cache: "no-cache" });
  const text = await response.clone().text();
  if (!response.ok || !files.every((file) => text.includes(file))) {
    throw new Error(`${name} is of another build: the site is being updated`);
  }
  // Some hosts redirect `guide.html` to `guide`, and a browser shows no cached page that says so.
  return [name, new Response(response.body, response)];
}

/** Caches are listed oldest first. A later one belongs to a build that is being installed. */
async function deleteEarlierCaches(): Promise<void> {
  const names = (await caches.keys()).filter((name) => name.startsWith(cachePrefix));
  const earlier = names.slice(0, Math.max(names.indexOf(ownCache), 0));
  await Promise.all(earlier.map((name) => caches.delete(name)));
  await worker.clients.claim();
}

/** The network comes first, so that a reload gives the newest build. */
async function fetchNetworkFirst(request: Request, entry: string): Promise<Response> {
  const fresh = fetch(request);
  const timeout = new Promise<undefined>((resolve) => setTimeout(resolve, NETWORK_TIMEOUT_MS));
  const response = await Promise.race([fresh.catch(() => undefined), timeout]);
  if (response !== undefined && response.status < 500) return response;
  return (await caches.match(root + entry, { cacheName: ownCache, ignoreVary: true })) ?? fresh;
}

/** Any build's cache will do: a page from the network may be of the build that waits. */
async function fetchCacheFirst(request: Request): Promise<Response> {
  return (await caches.match(request, { ignoreVary: true })) ?? fetch(request);
}
