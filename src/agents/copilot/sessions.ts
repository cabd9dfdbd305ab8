import { existsSync, lstatSync } from 'node:fs';
import { join } from 'node:path';
import { HubError } from '../../common/errors.js';
import { copyPrivateFile, readText } from '../../common/files.js';
import type { Usage } from '../../common/usage.js';
import { usageInHistory } from '../../parsers/copilot.js';
import { removePath } from '../../process/cleanup.js';
import type { Cli } from '../agent.js';
import { historyFolder, openHistoryFolder } from '../histories.js';
import { userFolder } from './settings.js';

const HISTORY_FILE = 'events.jsonl';

/** Copilot CLI makes a folder named after the session in the one that it is given. */
function sessionFile(cli: Cli, id: string, name: string): string {
  return join(historyFolder(cli, id), id, name);
}

/** The folder that is the run's `session-state`. */
export function openSessionFolder(cli: Cli, id: string): string {
  // A session can have extensions of its own, which are programs.
  removePath(sessionFile(cli, id, 'extensions'));
  return openHistoryFolder(cli, id);
}

/**
 * Copies in a session that the user began by hand, and throws if there is no such session, which Copilot CLI would look
 * for among the user's cloud tasks.
 */
export function requireSession(cli: Cli, id: string): void {
  if (existsSync(sessionFile(cli, id, HISTORY_FILE))) return;
  const userSession = join(userFolder(cli.env), 'session-state', id);
  if (!existsSync(join(userSession, HISTORY_FILE)))
    throw new HubError('session_not_found', 'Copilot CLI has no such session.');
  for (const name of ['workspace.yaml', HISTORY_FILE].filter((each) => existsSync(join(userSession, each))))
    copyPrivateFile(join(userSession, name), sessionFile(cli, id, name));
}

/** The tokens of all the session's turns. Copilot CLI prints none. */
export function sessionUsage(cli: Cli, id: string): Usage | undefined {
  const file = sessionFile(cli, id, HISTORY_FILE);
  return existsSync(file) && lstatSync(file).isFile() ? usageInHistory(readText(file) ?? '') : undefined;
}
