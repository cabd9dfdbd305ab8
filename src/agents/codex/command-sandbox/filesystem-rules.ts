import { tmpdir } from 'node:os';
import { dirname } from 'node:path';
import { HubError } from '../../../common/errors.js';
import { isInside, realPath, realPathOrGiven } from '../../../common/paths.js';
import { SYSTEM_FOLDERS } from '../../../process/sandbox/bubblewrap.js';
import type { Confinement } from '../../../process/sandbox/confined-command.js';
import { SYSTEM_SECRETS } from '../../../process/sandbox/confined-mounts.js';
import { accessAt, type PathAccess, type PathRules } from '../path-rules.js';
import type { Config } from '../toml.js';

/** Codex takes a path with one of these for a pattern, and has no way to quote them. */
const GLOB_CHARACTER = /[*?[\]]/;

export type CommandView = Pick<Confinement, 'readable' | 'writable' | 'hidden' | 'home'>;

/** The `filesystem` table of a permission profile that shows a command no more than `view` does. */
export function commandFilesystem(view: CommandView): Config {
  const rules = process.platform === 'win32' ? windowsRules(view) : posixRules(view);
  for (const [path, access] of rules) {
    if (!GLOB_CHARACTER.test(path)) continue;
    if (access === 'read' && accessAt(rules, dirname(path)) !== 'write') rules.delete(path);
    else {
      const message = `The command was not run, as Codex's sandbox takes the path ${path} for a pattern.`;
      throw new HubError('sandbox_unavailable', message, 'Use a folder with none of * ? [ ] in its path.');
    }
  }
  return { [process.platform === 'win32' ? ':root' : ':minimal']: 'read', ...Object.fromEntries(rules) };
}

/** The sandbox that needs no administrator can neither limit reads nor deny a path. */
function windowsRules({ readable, writable }: CommandView): PathRules {
  const kept = readable.filter((path) => writable.some((folder) => isInside(folder, path)));
  return new Map([...realRules(writable, 'write'), ...realRules(kept, 'read')]);
}

function posixRules({ readable, writable, hidden, home }: CommandView): PathRules {
  const rules: PathRules = new Map([
    ...realRules([...SYSTEM_FOLDERS, ...readable], 'read'),
    ...realRules(writable, 'write'),
  ]);
  // A service's home may be `/`.
  const ownFolders = [home, tmpdir()].filter((folder) => !SYSTEM_FOLDERS.some((system) => isInside(folder, system)));
  const closed = realRules([...SYSTEM_SECRETS, ...hidden, ...ownFolders], 'deny').map(([path]) => path);
  // Only what would show is denied, since Codex lets nothing below a denied folder be read.
  for (const path of closed.sort((a, b) => a.length - b.length))
    if (accessAt(rules, path) !== 'deny') rules.set(path, 'deny');

  // Codex mounts a folder again under a link's name, and none of the denials below it hold there.
  const denied = [...rules].flatMap(([path, access]) => (access === 'deny' ? path : []));
  for (const path of readable) {
    const real = realPathOrGiven(path);
    if (real === path || accessAt(rules, real) !== 'read' || denied.some((each) => isInside(real, each))) continue;
    if (accessAt(rules, path) === 'deny') rules.set(path, 'read');
  }
  return rules;
}

function realRules(paths: string[], access: PathAccess): [string, PathAccess][] {
  return paths.flatMap((path) => realPath(path) ?? []).map((path) => [path, access]);
}
