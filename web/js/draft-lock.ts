// Tells a tab whether another tab opened the same draft first, through a Web Lock named by the
// draft's storage key. The browser releases a lock when its tab closes or crashes.

/**
 * Holds or waits for the lock `name` until `signal` is aborted. `onChange` receives `true` if another
 * tab holds it, and later `false` when this tab acquires it. Plain HTTP has no locks.
 */
export function lockDraft(
  name: string,
  signal: AbortSignal,
  onChange: (isHeldElsewhere: boolean) => void,
): void {
  const released = new Promise((resolve) => signal.addEventListener("abort", resolve));
  const notify = (isHeldElsewhere: boolean): void => {
    if (!signal.aborted) onChange(isHeldElsewhere);
  };
  const holdOrWait = (lock: Lock | null): Promise<unknown> => {
    if (lock !== null) return released;
    notify(true);
    return navigator.locks.request(name, { signal }, () => {
      notify(false);
      return released;
    });
  };
  // The request is rejected when `signal` is aborted, or where storage is blocked.
  navigator.locks?.request(name, { ifAvailable: true }, holdOrWait).catch(() => undefined);
}
