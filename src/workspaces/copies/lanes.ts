/** As many as Node has threads for file operations. */
const LANES = 4;

/**
 * Calls `work` on each of `pending`, a few at a time, and on whatever `work` adds to it. After a failure it waits for
 * the calls under way, so that the caller can clean up.
 */
export async function drainInLanes<Item>(pending: Item[], work: (item: Item) => Promise<void>): Promise<void> {
  const running = new Set<Promise<unknown>>();
  try {
    while (pending.length > 0 || running.size > 0) {
      for (const item of pending.splice(Math.max(pending.length - (LANES - running.size), 0))) {
        const call: Promise<unknown> = work(item).then(() => running.delete(call));
        running.add(call);
      }
      await Promise.race(running);
    }
  } finally {
    await Promise.allSettled(running);
  }
}
