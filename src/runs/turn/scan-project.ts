import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { PathLimit } from '../../agents/shell.js';

/** A name that no rule spells out, so that what holds for it holds for its whole folder. */
export const ANY_NAME = '\u0001';
/** Their own rules count, and those of what lies in them do not, since they hold most of a project's files. */
const UNSEARCHED = ['.git', 'node_modules'];

export interface ProjectScan {
  /** The paths whose limit differs from that of the folder around them. */
  limits: Record<PathLimit, string[]>;
  sockets: string[];
}

/** Finds what a sandbox must mount by name in `root`, of which all is taken to be writable unless it is listed. */
export async function scanProject(
  root: string,
  limitOf: (path: string) => PathLimit = () => 'write',
  signal?: AbortSignal,
): Promise<ProjectScan> {
  const scan: ProjectScan = { limits: { hidden: [], read: [], write: [] }, sockets: [] };
  const visit = async (folder: string, around: PathLimit, isSearched: boolean): Promise<void> => {
    signal?.throwIfAborted();
    const inside = limitOf(join(folder, ANY_NAME));
    // The project itself stays in sight, or no command could start in it.
    const limit = folder === root && inside === 'hidden' ? 'read' : inside;
    if (limit !== around) scan.limits[limit].push(folder);
    if (limit === 'hidden' || !isSearched) return;
    for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
      const path = join(folder, entry.name);
      if (entry.isDirectory()) await visit(path, limit, !UNSEARCHED.includes(entry.name));
      else if (entry.isSocket()) scan.sockets.push(path);
      else if (entry.isFile()) {
        const own = limitOf(path);
        if (own !== limit && own !== 'write') scan.limits[own].push(path);
      }
    }
  };
  await visit(root, 'write', true);
  return scan;
}
