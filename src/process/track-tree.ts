import { DURATIONS } from '../common/durations.js';
import { platform } from './platform/choose.js';
import { RELIST_MS } from './platform/types.js';
import { identify, lookUp } from './process-table.js';
import { findMembers, type ProcessTree } from './tree-members.js';
import { endTree, isRunning, type Child } from './tree.js';
import { watchOver, type Watch } from './watchdog.js';

/** Tracking is only for a descendant that leaves its session, drops the marker and then loses its parent. */
const TRACK_EVERY_MS = platform.listsByProgram ? RELIST_MS : 1000;

export interface TrackedTree {
  /** Call at once after starting the tree's root. */
  adopt(child: Child, pid: number): void;
  /** Resolves when none of its processes is left. */
  end(): Promise<void>;
  release(): void;
}

/** Keeps track of the processes that carry `marker`, so that this process or its watchdog can end them all. */
export function trackTree(marker: string): TrackedTree {
  const tree: ProcessTree = { marker };
  const watch = watchOver({ tree });
  let root: Child | undefined;
  let identified: Promise<void> | undefined;
  let tracker: NodeJS.Timeout | undefined;
  return {
    adopt(child, pid) {
      root = child;
      tree.root = identify(pid);
      watch.update({ tree });
      identified = identifyRoot(tree, child, watch);
      tracker = setInterval(() => void trackMembers(tree, child, watch), TRACK_EVERY_MS);
    },
    async end() {
      // PowerShell can hang for longer than a stop may take.
      const backstop = setTimeout(() => {
        if (root?.pid !== undefined && isRunning(root)) void platform.killWithDescendants?.(root.pid);
      }, DURATIONS.orphanGrace);
      await identified;
      await endTree(tree, root);
      clearTimeout(backstop);
    },
    release() {
      clearInterval(tracker);
      watch.release();
    },
  };
}

/** Fills in the root's start time where that takes a query. After its exit, the pid may be another's. */
async function identifyRoot(tree: ProcessTree, child: Child, watch: Watch): Promise<void> {
  if (!tree.root || tree.root.started) return;
  const { pid } = tree.root;
  const started = (await lookUp(pid))?.[0]?.started;
  if (started === undefined || !isRunning(child)) return;
  tree.root = { pid, started };
  watch.update({ tree });
}

async function trackMembers(tree: ProcessTree, child: Child, watch: Watch): Promise<void> {
  await identifyRoot(tree, child, watch);
  tree.seen = (await findMembers(tree)) ?? tree.seen;
  watch.update({ tree });
}
