import { homedir } from 'node:os';
import { join } from 'node:path';
import { listDirectory, makePrivateDirectory } from '../../common/files.js';
import { asObject, asString, type JsonObject } from '../../common/json.js';
import { isInside, realPath } from '../../common/paths.js';
import type { Env } from '../../config/setting.js';
import type { Launch } from '../agent.js';
import { codexHome } from './home.js';

/** What the user's next session would run or obey. */
const CUSTOMISATION = /^(?:.*\.toml|.*\.md|hooks(?:\.json)?|\.env|rules|agents|prompts|skills|plugins|packages|bin)$/;
/** Where the programs that fetch a cloud provider's token keep it. */
const TOKEN_CACHES = ['.aws', '.azure', '.config/gcloud', '.databricks', '.cache'];

/** What Codex itself writes: its sessions, logs and login, wherever links or its `config` put them. */
export function codexAccess(env: Env, config: JsonObject): Launch['access'] {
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
  return {
    writable: [home, ...linkedOut, ...named, ...(fetchesToken ? TOKEN_CACHES.map((at) => join(homedir(), at)) : [])],
    protected: names.filter((name) => CUSTOMISATION.test(name)).map((name) => join(home, name)),
  };
}
