import { homedir } from 'node:os';
import { dirname, isAbsolute, join } from 'node:path';
import { listDirectory, makePrivateDirectory } from '../../common/files.js';
import { asObject, asString, type JsonObject } from '../../common/json.js';
import { isInside, realPath, realPathOrGiven } from '../../common/paths.js';
import type { Env } from '../../config/setting.js';
import { nestedUserId } from '../../process/sandbox/bubblewrap.js';
import type { Cli, Launch, Task } from '../agent.js';
import { projectOf } from '../project.js';
import { signInLimits } from '../sign-in/limits.js';
import { codexHome } from './home.js';
import type { CodexSettings } from './settings.js';

/** What the user's next session would run or obey. */
const CUSTOMISATION = /^(?:.*\.toml|.*\.md|hooks(?:\.json)?|\.env|rules|agents|prompts|skills|plugins|packages|bin)$/;
/** Where the usual programs that fetch a provider's token keep it. */
const TOKEN_CACHES = ['.aws', '.azure', '.config/gcloud', '.databricks', '.cache'];

/** Overrides for Codex's log and database folders, where the project chooses them, or they start from it or lie in it. */
export function ownFolderOverrides(
  task: Task,
  env: Env,
  { config, projectKeys }: CodexSettings,
): Record<string, string> {
  const home = codexHome(env);
  const { root, workRoot } = projectOf(task);
  const chosen = { log_dir: config.log_dir, sqlite_home: config.sqlite_home ?? env.CODEX_SQLITE_HOME };
  const usual = { log_dir: join(home, 'log'), sqlite_home: home };
  const isInProject = (path: unknown): boolean =>
    typeof path === 'string' &&
    path !== '' &&
    (!isAbsolute(path) || [root, workRoot].some((top) => isInside(top, path)));
  const keys = (['log_dir', 'sqlite_home'] as const).filter(
    (key) => projectKeys.includes(key) || isInProject(chosen[key]),
  );
  return Object.fromEntries(keys.map((key) => [key, usual[key]]));
}

/** The settings of the provider that `config` chooses. */
export function providerOf(config: JsonObject): JsonObject {
  return asObject(asObject(config.model_providers)[asString(config.model_provider) ?? '']);
}

/** The variables from which that provider takes its key and its headers. */
export function providerVariables(config: JsonObject): string[] {
  const { env_key: key, env_http_headers: headers } = providerOf(config);
  return [key, ...Object.values(asObject(headers))].flatMap((name) => asString(name) ?? []);
}

/** What Codex itself writes: its sessions, logs and login, wherever links or its `config` put them. */
export function codexAccess(task: Task, cli: Cli, config: JsonObject): Launch['access'] {
  const { env } = cli;
  const home = codexHome(env);
  const named = [config.sqlite_home ?? env.CODEX_SQLITE_HOME, config.log_dir].flatMap((path) => asString(path) || []);
  // Only what exists can be mounted, whether writable or read-only.
  [join(home, 'rules'), ...named].forEach(makePrivateDirectory);
  // Codex's own sandbox does not start without this folder, which a reboot removes, and /tmp is read-only to it.
  makePrivateDirectory(`/tmp/codex-daemon-${nestedUserId()}`);

  const names = listDirectory(home);
  const limits = signInLimits(task, cli);
  const linkedOut = names
    .filter((name) => !CUSTOMISATION.test(name))
    .flatMap((name) => realPath(join(home, name)) ?? [])
    .filter((path) => !isInside(realPathOrGiven(home), path) && !limits.isTooWide(path));
  const providerName = asString(config.model_provider) ?? '';
  const { auth, aws } = providerOf(config);
  const fetchesToken = Boolean(auth ?? aws) || providerName.includes('bedrock');
  // The user's own token program may keep its cache anywhere in their home. The repository stays read-only inside it.
  const opensHome = auth != null && !isInside(projectOf(task).root, realPathOrGiven(homedir()));
  const caches = (opensHome ? ['.'] : fetchesToken ? TOKEN_CACHES : []).map((folder) => join(homedir(), folder));
  const writable = [home, ...linkedOut, ...named, ...caches];
  const customisations = names.filter((name) => CUSTOMISATION.test(name)).map((name) => join(home, name));

  const login = realPath(join(home, 'auth.json'));
  if (login === undefined || !linkedOut.includes(login)) return { writable, protected: customisations };
  // Codex saves a linked login by renaming a new file over it, under a lock beside it. So it needs that folder,
  // and all else that is in there stays read-only.
  const folder = dirname(login);
  const inUse = [`${login}.lock`, ...writable.map(realPath)];
  const neighbours = listDirectory(folder)
    .map((name) => join(folder, name))
    .filter((path) => !inUse.includes(realPath(path)) && !(task.write && isInside(task.cwd, path)));
  return {
    writable: [...writable.filter((path) => path !== login), folder],
    protected: [...customisations, ...neighbours],
  };
}
