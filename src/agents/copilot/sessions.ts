import { existsSync, lstatSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { HubError } from '../../common/errors.js';
import { copyPrivateFile, listDirectory, makePrivateDirectory, readText } from '../../common/files.js';
import type { Usage } from '../../common/usage.js';
import { usageInHistory } from '../../parsers/copilot.js';
import { removePath } from '../../process/cleanup.js';
import type { Cli } from '../agent.js';
import { userFolder } from './settings.js';

const HISTORY = 'events.jsonl';

/** The one thing that lasts from run to run. Each session has a folder of its own, so no run sees another's. */
function sessionsFolder(stateDir: string): string {
  return join(stateDir, 'copilot', 'sessions');
}

/** Copilot CLI makes a folder named after the session in the one that it is given. */
function sessionFile(stateDir: string, id: string, name: string): string {
  return join(sessionsFolder(stateDir), id, id, name);
}

/** Makes the folder that is the run's `session-state`, or marks it as used. */
export function openSessionFolder({ stateDir }: Cli, id: string): string {
  const folder = join(sessionsFolder(stateDir), id);
  makePrivateDirectory(folder);
  utimesSync(folder, new Date(), new Date());
  // A session can have extensions of its own, which are programs.
  removePath(sessionFile(stateDir, id, 'extensions'));
  return folder;
}

/** Copies a session that the user began by hand. Copilot CLI would look for an unknown one among the user's cloud tasks. */
export function requireSession({ stateDir, env }: Cli, id: string): void {
  if (existsSync(sessionFile(stateDir, id, HISTORY))) return;
  const byHand = join(userFolder(env), 'session-state', id);
  if (!existsSync(join(byHand, HISTORY))) throw new HubError('session_not_found', 'Copilot CLI has no such session.');
  for (const name of ['workspace.yaml', HISTORY].filter((each) => existsSync(join(byHand, each))))
    copyPrivateFile(join(byHand, name), sessionFile(stateDir, id, name));
}

/** The tokens of all the session's turns. Copilot CLI prints none. */
export function sessionUsage({ stateDir }: Cli, id: string): Usage | undefined {
  const file = sessionFile(stateDir, id, HISTORY);
  return existsSync(file) && lstatSync(file).isFile() ? usageInHistory(readText(file) ?? '') : undefined;
}

/** Removes the histories that were last used before `cutoff`, except those of sessions that the hub still knows. */
export function pruneCopilotSessions(stateDir: string, cutoff: number, isKnown: (id: string) => boolean): void {
  for (const id of listDirectory(sessionsFolder(stateDir))) {
    const folder = join(sessionsFolder(stateDir), id);
    if ((statSync(folder, { throwIfNoEntry: false })?.mtimeMs ?? cutoff) < cutoff && !isKnown(id)) removePath(folder);
  }
}
