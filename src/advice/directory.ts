import type { Hub } from '../hub/hub.js';
import { authorizeDirectory } from '../policy/allowlist.js';
import type { Target } from '../providers/types.js';

/** The directory that the agents among `targets` may read. It is checked before anyone is asked, or anything counted. */
export function readableDirectory(hub: Hub, targets: Target[], cwd?: string): { cwd?: string; warnings: string[] } {
  if (!cwd) return { warnings: [] };
  if (targets.some(({ kind }) => kind === 'agent')) {
    return { cwd: authorizeDirectory(hub.settings.allowedRoots, cwd), warnings: [] };
  }
  return { warnings: ['cwd was not used: an API model reads no files, and sees only the text that was passed.'] };
}
