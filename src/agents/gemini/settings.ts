import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { asArray, asObject, asString, type JsonObject } from '../../common/json.js';
import type { Env } from '../../config/setting.js';
import type { Task } from '../agent.js';
import { projectOf, readConfig } from '../project.js';

const SYSTEM_FOLDERS: Partial<Record<string, string>> = {
  darwin: '/Library/Application Support/GeminiCli',
  win32: 'C:\\ProgramData\\gemini-cli',
};
export const SYSTEM_FOLDER = SYSTEM_FOLDERS[process.platform] ?? '/etc/gemini-cli';

export interface SettingsFile {
  file: string;
  values: JsonObject;
}

/** The settings that Gemini CLI has by hand. In a run it loads only `system` and `defaults` by itself. */
export interface Settings {
  defaults: SettingsFile;
  user: SettingsFile;
  project: SettingsFile[];
  system: SettingsFile;
  /** All of those, lowest precedence first. */
  all: SettingsFile[];
}

/** The user's own `.gemini`. */
export function userFolder(env: Env): string {
  return join(env.GEMINI_CLI_HOME || homedir(), '.gemini');
}

export function readGeminiSettings(task: Task, env: Env): Settings {
  const read = (file: string): SettingsFile => ({ file, values: readConfig(file) });
  const system = read(env.GEMINI_CLI_SYSTEM_SETTINGS_PATH || join(SYSTEM_FOLDER, 'settings.json'));
  const defaults = read(env.GEMINI_CLI_SYSTEM_DEFAULTS_PATH || join(dirname(system.file), 'system-defaults.json'));
  const user = read(join(userFolder(env), 'settings.json'));
  const project = projectOf(task)
    .folders.map((folder) => join(folder, '.gemini', 'settings.json'))
    .filter((file) => file !== user.file)
    .map(read);
  return { defaults, user, project, system, all: [defaults, user, ...project, system] };
}

/** The value of a key such as `tools.core`. */
export function valueAt({ values }: SettingsFile, key: string): unknown {
  return key.split('.').reduce<unknown>((parent, name) => asObject(parent)[name], values);
}

/** The texts that a key holds, alone or in a list. */
export function textsAt(source: SettingsFile, key: string): string[] {
  return textsIn(valueAt(source, key));
}

export function textsIn(value: unknown): string[] {
  return asArray([value].flat()).flatMap((each) => asString(each) ?? []);
}

/** A path of the settings, with `~` and variables filled in as Gemini CLI does. */
export function expandPath(path: string, env: Env): string {
  return path
    .replace(/\$(?:(\w+)|\{(\w+)\})/g, (whole, plain?: string, braced?: string) => env[plain ?? braced ?? ''] ?? whole)
    .replace(/^~(?=$|[\\/])/, () => dirname(userFolder(env)));
}
