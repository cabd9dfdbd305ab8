import { mkdirSync } from 'node:fs';
import { join, parse } from 'node:path';
import { HubError } from '../../common/errors.js';
import { listDirectory } from '../../common/files.js';
import { asObject } from '../../common/json.js';
import { ancestors, isInside, relativePosix } from '../../common/paths.js';
import type { Cli, Task } from '../agent.js';
import { codexPrograms } from '../programs-behind.js';
import { LOOPBACK_NETWORK, PROXY_ON, startupFolder } from './loopback.js';
import { accessAt, intersect, type PathRules } from './path-rules.js';
import { configArguments, type Config } from './toml.js';
import type { UserProfile } from './user-profile.js';

/** The paths of the run's own profile: what its mode allows, less what the user's profile denies. */
export function runPaths(task: Task, user: UserProfile | undefined): PathRules {
  const readable = task.confineReads ? [...task.roots, ...task.extraReads] : [parse(task.cwd).root];
  const own: PathRules = new Map(readable.map((path) => [path, 'read']));
  for (const path of concealedPaths(task)) own.set(path, 'deny');
  if (task.write) own.set(task.cwd, 'write');
  for (const path of task.protectedPaths) own.set(path, accessAt(own, path) === 'deny' ? 'deny' : 'read');
  if (!user) return own;

  if (accessAt(user.paths, task.cwd) === 'deny') {
    const message = `Codex's permission profile "${user.name}" does not let it read ${task.origin ?? task.cwd}.`;
    throw new HubError('sandbox_unavailable', message, 'Use another directory, or change that profile.');
  }
  // A profile that writes nowhere in the project is the user's usual mode, which a write run is asked to leave.
  const writesHere = [task.cwd, ...user.paths.keys()].some(
    (path) => isInside(task.cwd, path) && accessAt(user.paths, path) === 'write',
  );
  return intersect(own, writesHere ? user.paths : new Map([...user.paths, [task.cwd, 'write']]));
}

/**
 * Below a denied folder Codex opens again only what is writable. So for a run in a subfolder of its copy, the hub's
 * sandbox conceals the folder alone. Without that, whatever lies beside the way to the copy now is denied by name.
 */
function concealedPaths({ concealed, cwd, sandboxed }: Task): string[] {
  if (!concealed) return [];
  if (concealed.except === cwd) return [concealed.folder];
  if (sandboxed) return [];
  const way = ancestors(concealed.except).filter((folder) => isInside(concealed.folder, folder));
  return way
    .slice(1)
    .flatMap((folder) => listDirectory(folder).map((name) => join(folder, name)))
    .filter((path) => !way.includes(path));
}

interface ProfileParts {
  paths: PathRules;
  user?: UserProfile;
  /** Codex will load exec rules, of which some may allow a command. */
  loadsRules: boolean;
  /** Each command gets a network of its own. */
  loopback: boolean;
}

export function profileArguments(task: Task, cli: Cli, { paths, user, loadsRules, loopback }: ProfileParts): string[] {
  const entries: [string, string][] = [
    ...codexPrograms(cli.executable, cli.env).map((path): [string, string] => [path, 'read']),
    ...paths,
    ...(user?.deniedGlobs ?? []).map((glob): [string, string] => [glob, 'deny']),
  ];
  if (task.write) entries.push([task.scratchDir, 'write']);
  if (loopback) entries.push([startupFolder(task), 'read']);
  if (loadsRules) {
    // An allow rule runs its command outside the sandbox, unless the profile denies reading something.
    const decoy = join(task.tempDir, 'denied');
    mkdirSync(decoy);
    entries.push([decoy, 'deny']);
  }

  // Named from the working directory where they can be, whose own name may look like a glob.
  const inCwd = entries.filter(([path]) => isInside(task.cwd, path));
  const filesystem: Config = {
    ':minimal': 'read',
    ...Object.fromEntries(
      entries.filter((entry) => !inCwd.includes(entry)).map(([path, access]) => [keyOf(path), access]),
    ),
    ':workspace_roots': Object.fromEntries(
      inCwd.map(([path, access]) => [relativePosix(task.cwd, path) || '.', access]),
    ),
    ...(user?.globDepth !== undefined && { glob_scan_max_depth: user.globDepth }),
  };
  const domains = asObject(user?.network.domains) as Config;
  const online = task.write && task.allowNetwork && user?.network.enabled !== false;
  // `-s` would silently win over the profile. A fresh name keeps a user's profile from being merged into it.
  const name = `hub_${task.runId.replaceAll('-', '')}`;
  return configArguments({
    sandbox_mode: 'read-only',
    'sandbox_workspace_write.writable_roots': [],
    default_permissions: name,
    [`permissions.${name}`]: {
      filesystem,
      ...(online && { network: { enabled: true, domains } }),
      ...(loopback && { network: LOOPBACK_NETWORK }),
    },
    ...(loopback && PROXY_ON),
  });
}

/** Codex takes no drive's root by its path. Its name for the root stands for every drive. */
function keyOf(path: string): string {
  return process.platform === 'win32' && path === parse(path).root ? ':root' : path;
}
