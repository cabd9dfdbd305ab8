import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { listDirectory, makePrivateDirectory } from '../../common/files.js';
import { asObject, asString, type JsonObject } from '../../common/json.js';
import { isInside, realPath } from '../../common/paths.js';
import type { Env } from '../../config/setting.js';
import type { Launch, Task } from '../agent.js';
import { codexHome } from './home.js';

/** What the user's next session would run or obey. */
const CUSTOMISATION = /^(?:.*\.toml|.*\.md|hooks(?:\.json)?|\.env|rules|agents|prompts|skills|plugins|packages|bin)$/;
/** Where the programs that fetch a cloud provider's token keep it. */
const TOKEN_CACHES = ['.aws', '.azure', '.config/gcloud', '.databricks', '.cache'];

/** What Codex itself writes: its sessions, logs and login, wherever links or its `config` put them. */
export function codexAccess(task: Task, env: Env, config: JsonObject): Launch['access'] {
  const home = codexHome(env);
  const named = [env.CODEX_SQLITE_HOME, config.sqlite_home, config.log_dir].flatMap((path) => asString(path) || []);
  // Only what exists can be mounted, whether writable or read-only.
  [join(home, 'rules'), ...named].forEach(makePrivateDirectory);

  const names = listDirectory(home);
  const linkedOut = names
    .filter((name) => !CUSTOMISATION.test(name))
    .flatMap((name) => realPath(join(home, name)) ?? [])
    .filter((path) => !isInside(realPath(home) ?? home, path));
  const providerName = asString(config.model_provider) ?? '';
  const { auth, aws } = asObject(asObject(config.model_providers)[providerName]);
  const fetchesToken = Boolean(auth ?? aws) || providerName.includes('bedrock');
  const caches = fetchesToken ? TOKEN_CACHES.map((folder) => join(homedir(), folder)) : [];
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
