import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { HubError } from '../../common/errors.js';
import { makePrivateDirectory } from '../../common/files.js';
import { asArray, asObject, asString, parseJson } from '../../common/json.js';
import { ancestors, isInside, realPath, realPathOrGiven } from '../../common/paths.js';
import { locateRepository } from '../../git/locate.js';
import { createEmptyGitDirectory } from '../../git/scratch.js';
import { isInsideAny } from '../../policy/allowlist.js';
import { withTempDirectory } from '../../process/temp-directory.js';
import type { Cli, Task } from '../agent.js';
import { askCli, probeFailure } from '../cli.js';
import { CONFIG_FILES, writeConfigCopy } from './user-config.js';

// OpenCode runs the plugins of the project that it starts in, whatever its flags say, and hangs when a session is
// resumed anywhere but where it began. So the hub's sessions all begin in one empty directory of its own.

const OWN_NAME = 'opencode-launch';

export interface LaunchDirectory {
  path: string;
  /** Project config that OpenCode would load from there. */
  projectConfig: string[];
}

export function ownLaunchDirectory(stateDir: string, tempDir: string): string {
  try {
    return prepareEmpty(join(stateDir, OWN_NAME));
  } catch {
    // A full disk costs only the chance to continue this session later.
    return prepareEmpty(join(tempDir, OWN_NAME));
  }
}

/** Where the task's session began, which for one that the user started by hand is their project. */
export async function sessionDirectory(task: Task, cli: Cli, own: string): Promise<LaunchDirectory> {
  const { session } = task;
  const began = session && (asString(session.memo?.directory) ?? (await lookUpSession(session.id, cli, own)));
  if (began === undefined || began === own) return { path: own, projectConfig: [] };

  const refuse = (reason: string, hint: string): HubError =>
    new HubError('session_not_found', `This session can only be continued in ${began}, ${reason}.`, hint);
  const path = realPath(began);
  if (path === undefined) throw refuse('which no longer exists', 'Start a new session.');
  if (!isInsideAny(task.roots, path)) throw refuse('which is outside the allowed roots', 'Start a new session.');

  const root = locateRepository(path)?.root;
  const projectConfig = ancestors(path)
    .filter((folder) => root === undefined || isInside(root, folder))
    .flatMap((folder) => ['.opencode', ...CONFIG_FILES].map((name) => join(folder, name)))
    .filter((candidate) => existsSync(candidate));
  if (projectConfig.length > 0 && !task.sandboxed) {
    throw new HubError(
      'sandbox_unavailable',
      `This session can only be continued in ${began}, where OpenCode would run the plugins that ${projectConfig.join(' and ')} may hold.`,
      "Start a new session, or turn the hub's sandbox on, which hides that config.",
    );
  }
  return { path: began, projectConfig };
}

/** A repository of its own ends OpenCode's search for config in the parent folders. */
function prepareEmpty(directory: string): string {
  makePrivateDirectory(directory);
  if (!existsSync(join(directory, '.git/HEAD'))) createEmptyGitDirectory(join(directory, '.git'));
  return realPathOrGiven(directory);
}

/** `id` has passed the driver's pattern, so it cannot break out of the query. */
async function lookUpSession(id: string, cli: Cli, cwd: string): Promise<string> {
  const args = ['db', '--format', 'json', `select directory from session where id = '${id}'`];
  const result = await withTempDirectory((temp) => askCli(cli, args, { cwd, env: writeConfigCopy({}, temp) }));
  if (result.exitCode !== 0) throw probeFailure(cli, ['db'], result);
  const directory = asString(asObject(asArray(parseJson(result.stdout))[0]).directory);
  if (directory === undefined) throw new HubError('session_not_found', `OpenCode has no session ${id}.`);
  return directory;
}
