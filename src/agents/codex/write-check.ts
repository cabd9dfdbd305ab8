// Codex's unelevated sandbox on Windows rests on each folder's access list. It stops no write where that list lets
// everyone write or the drive has none, and Codex does not say so.
import { HubError } from '../../common/errors.js';
import type { Cli, Task } from '../agent.js';
import { askCli } from '../cli.js';
import { sandboxTrialArguments } from './sandbox-trial-arguments.js';

/** Windows checks the right to add files when a folder is opened for writing, so nothing has to be written. */
const OPEN_FOR_WRITING = `require('node:fs').openSync(process.argv[1], 'r+'); console.log('opened');`;
const FIX = 'Keep the project on a local NTFS drive, in a folder that Everyone cannot write, or use another agent.';

/**
 * Throws if a read-only run's commands could write in its directory. Wine enforces no Windows sandbox in any folder,
 * so there it gives a warning, unless the user requires a sandbox.
 */
export async function checkWritesAreStopped(task: Task, cli: Cli, runArgs: string[]): Promise<string[]> {
  const args = sandboxTrialArguments(runArgs, [process.execPath, '-e', OPEN_FOR_WRITING, task.cwd]);
  const { stdout } = await askCli(cli, args, { cwd: task.cwd, tempDir: task.scratchDir });
  if (stdout.trim() !== 'opened') return [];
  const message = `Codex's sandbox does not stop its commands from writing in ${task.cwd}, although the run is read-only.`;
  const isWine = cli.env.WINELOADER !== undefined;
  if (!isWine || task.insistsOnSandbox) throw new HubError('sandbox_unavailable', message, FIX);
  return [`${message} Wine does not enforce it. AGENT_SANDBOX=required refuses such a run.`];
}
