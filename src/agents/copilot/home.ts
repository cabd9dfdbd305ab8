// Copilot CLI takes hooks, servers, extensions and trusted folders from its home folder, whatever its flags say. Each
// run gets a new one, so that neither the user's nor what a run leaves there can reach a later run.
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isFolder } from '../../common/files.js';
import type { JsonObject } from '../../common/json.js';
import { realPath } from '../../common/paths.js';
import type { Task } from '../agent.js';
import { readConfigText } from '../project.js';

export const HOME_NAME = 'copilot-home';
const INSTRUCTIONS_FILE = 'copilot-instructions.md';

export interface HomeContent {
  settings: JsonObject;
  /** What the hub itself has to tell the model. */
  briefing: string[];
  /** The folder that keeps the session's history after the run. */
  sessionFolder: string;
  userFolder: string;
}

export interface Home {
  /** The value of COPILOT_HOME. */
  path: string;
  /** The run's TMPDIR. Copilot CLI writes there with its own rights, so a confined command must not reach it. */
  temp: string;
  /** The files that enforce the run's mode, and so must not change. */
  config: string[];
  /** The user's folders that it links to. */
  linked: string[];
}

export function homePath({ tempDir }: Task): string {
  return join(tempDir, HOME_NAME);
}

export function writeHome(task: Task, { settings, briefing, sessionFolder, userFolder }: HomeContent): Home {
  const [path, temp] = [homePath(task), join(task.tempDir, 'copilot-tmp')];
  for (const folder of [path, temp]) mkdirSync(folder, { mode: 0o700 });
  const ofUser = (name: string): string => readConfigText(join(userFolder, name)) ?? '';
  const files = Object.entries({
    'settings.json': JSON.stringify(settings),
    'providers.json': task.scriptedModelUrl ? '' : ofUser('providers.json'),
    [INSTRUCTIONS_FILE]: [ofUser(INSTRUCTIONS_FILE), ...briefing].join('\n\n').trim(),
  }).filter(([, text]) => text !== '');
  for (const [name, text] of files) writeFileSync(join(path, name), text, { mode: 0o600 });

  symlinkSync(sessionFolder, join(path, 'session-state'), 'junction');
  const instructions = realPath(join(userFolder, 'instructions'));
  const linked = instructions !== undefined && isFolder(instructions) ? [instructions] : [];
  for (const folder of linked) symlinkSync(folder, join(path, 'instructions'), 'junction');
  return { path, temp, config: files.map(([name]) => join(path, name)), linked };
}
