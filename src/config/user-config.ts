import { existsSync, lstatSync } from 'node:fs';
import { homedir, userInfo } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { HubError, messageOf } from '../common/errors.js';
import { isInside, realPath, realPathOrGiven } from '../common/paths.js';
import { NAME } from '../package.js';
import { absolutePath } from './setting-parsers.js';
import { CONFIG_FILE, setting, unquote, type ConfigFile, type Env, type SettingProblem } from './setting.js';
import { brokenConfig, readTomlText, TomlFile, type TomlEntry } from './toml-file.js';

export const CONFIG_SETTING = setting<string | undefined>({
  name: 'AGENT_CONFIG',
  parse: absolutePath,
  default: undefined,
  defaultText: "config.toml in the platform's config folder",
  help: 'The absolute path of your config file, which must then exist. It cannot be set in that file.',
});

export interface ConfigProblem extends SettingProblem {
  /** `ignored` is about a key that has no effect, and `invalid` about one that is wrong. */
  kind: 'ignored' | 'invalid';
}

export function invalidKey(toml: TomlFile, entry: TomlEntry, reason: string): ConfigProblem {
  return { name: entry.key, kind: 'invalid', message: `${toml.describe(entry)} is not valid: ${reason}.` };
}

export function ignoredKey(toml: TomlFile, entry: TomlEntry, reason: string): ConfigProblem {
  return { name: entry.key, kind: 'ignored', message: `${toml.describe(entry)} is ignored: ${reason}` };
}

/** The name that a key of the user's config file would have as a variable. */
export function variableOf({ key }: TomlEntry): string {
  return `AGENT_${key.replace(/^agent_/, '').toUpperCase()}`;
}

/** `env` with the user's config file attached, which is read only if it is not attached yet. */
export function withConfigFile(env: Env): Env {
  return env[CONFIG_FILE] ? env : { ...env, [CONFIG_FILE]: readConfigFile(env) };
}

function readConfigFile(env: Env): ConfigFile {
  const named = unquote(env[CONFIG_SETTING.name]);
  const file: ConfigFile = { found: false, entries: new Map() };
  try {
    file.path = named ? namedPath(named) : defaultPath(env, homeOf(env));
    file.found = file.path !== undefined && existsSync(file.path);
    const text = file.path && readTomlText(file.path, { followLink: true });
    if (file.path === undefined || text === undefined) {
      if (file.path && lstatSync(file.path, { throwIfNoEntry: false }))
        throw new Error(`${file.path} is a link to nothing.`);
      if (!named) return file;
      throw new HubError(
        'invalid_setting',
        `AGENT_CONFIG names ${named}, which does not exist.`,
        'Create that file or unset AGENT_CONFIG, and restart the hub.',
      );
    }
    assertOutsideProject(file.path, env);
    const toml = new TomlFile(text, file.path);
    const entries: ConfigFile['entries'] = new Map();
    for (const entry of toml.entries()) {
      const name = variableOf(entry);
      const earlier = entries.get(name);
      if (earlier) throw brokenConfig(`${toml.describe(entry)} is already set on line ${earlier.line}.`);
      entries.set(name, entry);
    }
    return { ...file, toml, entries };
  } catch (error) {
    const remedy = error instanceof HubError && !file.found && named ? error.remedy : undefined;
    const message = `${messageOf(error)} No run starts until the config file can be read.`;
    return { ...file, refusal: new HubError('invalid_setting', message, remedy) };
  }
}

function namedPath(typed: string): string {
  try {
    return absolutePath(typed);
  } catch (error) {
    throw new Error(`AGENT_CONFIG=${JSON.stringify(typed)} is not valid: ${messageOf(error)}.`, { cause: error });
  }
}

/** An environment that is not this process's own, and names no home folder, has no config file. */
function homeOf(env: Env): string | undefined {
  const name = process.platform === 'win32' ? 'USERPROFILE' : 'HOME';
  return env[name] === process.env[name] ? homedir() : env[name];
}

/** The folders of env-paths, which itself reads only this process's environment. */
function defaultPath(env: Env, home: string | undefined): string | undefined {
  const folder = (chosen: string | undefined, usual: string): string | undefined =>
    [chosen, home && join(home, usual)].find((path) => path && isAbsolute(path));
  const [base, inside] =
    process.platform === 'win32'
      ? [folder(env.APPDATA, 'AppData/Roaming'), 'Config']
      : [
          process.platform === 'darwin'
            ? folder(undefined, 'Library/Preferences')
            : folder(env.XDG_CONFIG_HOME, '.config'),
          '',
        ];
  return base && join(base, NAME, inside, 'config.toml');
}

/** In Claude Code a project can set variables, and so could pass off a file of its own as the user's. */
function assertOutsideProject(path: string, env: Env): void {
  const project = env.CLAUDE_PROJECT_DIR && realPath(env.CLAUDE_PROJECT_DIR);
  const real = realPathOrGiven(path);
  if (!project || !isInside(project, real)) return;
  // No variable changes the account's home folder. Its file may be a link into a repository of dotfiles.
  const { homedir: home } = userInfo();
  if (isInside(project, realPathOrGiven(home)) || real === realPath(defaultPath({}, home) ?? home)) return;
  throw new Error(`${path} lies in the open project, which may not supply your settings. Move it out of ${project}.`);
}
