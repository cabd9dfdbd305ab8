import { LRUCache } from 'lru-cache';
import type { AdvisorSettings } from '../../config/advisor-settings.js';
import type { CallContext, Hub } from '../../hub/hub.js';
import { cancelled } from '../../providers/cancelled.js';
import { fileStore } from './file-store.js';
import type { Session, SessionStore } from './session.js';

const MAX_MEMORY_SESSIONS = 1000;
const MAX_MEMORY_CHARS = 100_000_000;

/** Over HTTP each request has a server of its own, so sessions belong to the hub. */
const stores = new WeakMap<Hub, SessionStore>();

export function storeOf(hub: Hub, settings: AdvisorSettings): SessionStore {
  const store =
    stores.get(hub) ?? inArrivalOrder(settings.store === 'file' ? fileStore(settings.dataDir) : memoryStore());
  stores.set(hub, store);
  return store;
}

function memoryStore(): SessionStore {
  const sessions = new LRUCache<string, Session>({
    max: MAX_MEMORY_SESSIONS,
    maxSize: MAX_MEMORY_CHARS,
    sizeCalculation: (session) => JSON.stringify(session).length,
  });
  return {
    read: (id) => sessions.get(id),
    write: (id, session) => void sessions.set(id, session),
    remove: (id) => sessions.delete(id),
    exclusive: (_id, _context, section) => Promise.resolve(section()),
  };
}

/** Queues this process's calls for one session. A call that is cancelled leaves the queue at once. */
function inArrivalOrder(store: SessionStore): SessionStore {
  const lastInLine = new Map<string, Promise<unknown>>();
  return {
    ...store,
    exclusive(id, context, section) {
      const ahead = lastInLine.get(id);
      const result = waitFor(ahead, context).then(() => store.exclusive(id, context, section));
      const done: Promise<unknown> = Promise.allSettled([ahead, result]).then(
        () => lastInLine.get(id) === done && lastInLine.delete(id),
      );
      lastInLine.set(id, done);
      return result;
    },
  };
}

async function waitFor(ahead: Promise<unknown> | undefined, { signal, onProgress }: CallContext): Promise<void> {
  if (ahead && !signal.aborted) {
    onProgress?.('waiting for an earlier call in this session');
    await Promise.race([ahead, new Promise((resolve) => signal.addEventListener('abort', resolve, { once: true }))]);
  }
  if (signal.aborted) throw cancelled();
}
