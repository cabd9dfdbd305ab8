// Gemini CLI takes its settings, policies, instructions and login from one folder, and writes there too. Each run gets
// a new one, so that nothing which a run leaves in it can reach a later one.
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { readJson } from '../../common/files.js';
import { asObject, asString, type JsonObject } from '../../common/json.js';
import type { Task } from '../agent.js';
import { readConfigText } from '../project.js';

/** Without these files, every run would ask Google for the account's name and count as a new installation. */
const COPIED_FILES = ['google_accounts.json', 'installation_id'];
const PROJECT_NAME = 'project';

export interface HomeContent {
  settings: JsonObject;
  policy: string;
  instructions: { name: string; text: string };
  /** The folder that keeps the session's history after the run. */
  sessionFolder: string;
  userFolder: string;
}

export interface Home {
  /** The value of GEMINI_CLI_HOME. */
  path: string;
  temp: string;
  /** The files that enforce the run's mode, and so must not change. */
  config: string[];
}

export function homePath({ tempDir }: Task): string {
  return join(tempDir, 'gemini-home');
}

/** Where, in the home folder at `path`, Gemini CLI looks for the history of its sessions. */
export function historyLink(path: string): string {
  return join(path, '.gemini', 'tmp', PROJECT_NAME, 'chats');
}

export function writeHome(task: Task, content: HomeContent): Home {
  const path = homePath(task);
  const [folder, temp] = [join(path, '.gemini'), join(path, 'tmp')];
  const policies = join(folder, 'policies');
  for (const each of [policies, dirname(historyLink(path)), temp]) mkdirSync(each, { recursive: true, mode: 0o700 });
  const write = (name: string, text: string): string => {
    writeFileSync(join(folder, name), text, { mode: 0o600 });
    return join(folder, name);
  };

  for (const name of COPIED_FILES) {
    const text = readConfigText(join(content.userFolder, name));
    if (text !== undefined) write(name, text);
  }
  // Gemini CLI keeps sessions by directory. Every directory gets the same name, so a session continues from any.
  write('projects.json', JSON.stringify({ projects: { [projectKey(task.cwd)]: PROJECT_NAME } }));
  symlinkSync(content.sessionFolder, historyLink(path), 'junction');
  write(join('policies', 'hub.toml'), content.policy);
  write(content.instructions.name, content.instructions.text);
  return { path, temp, config: [write('settings.json', JSON.stringify(content.settings)), policies] };
}

/** Where Gemini CLI keeps its files for `directory` when it is run by hand, if it ever was. */
export function userProjectFolder(userFolder: string, directory: string): string | undefined {
  const name = asString(
    asObject(asObject(readJson(join(userFolder, 'projects.json'))).projects)[projectKey(directory)],
  );
  return name && join(userFolder, 'tmp', name);
}

function projectKey(directory: string): string {
  return process.platform === 'win32' ? directory.toLowerCase() : directory;
}
