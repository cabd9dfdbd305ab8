import { existsSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { parse } from 'dotenv';
import type { Env } from '../../config/setting.js';
import { unsetting } from '../../policy/environment.js';
import type { Cli, Launch, Task } from '../agent.js';
import { projectOf, readConfigText } from '../project.js';
import { signInAccess } from '../sign-in/access.js';
import { expandPath, userFolder, type Settings } from './settings.js';
import { authType, LOGIN_VARIABLE, loginFile } from './stored-login.js';

/** What the hub takes from the user's `.env`: the way to the model, and nothing that loosens or runs anything. */
const SIGN_IN_VARIABLE =
  /^(?:GEMINI_(?:API_\w+|MODEL|SYSTEM_MD|FORCE_\w+|CLI_CUSTOM_HEADERS|CLI_USE_COMPUTE_ADC)|(?:GOOGLE|CLOUDSDK|CODE_ASSIST|GCE)_\w+|METADATA_SERVER_DETECTION|(?:HTTPS?|ALL|NO)_PROXY)$/i;
const KEYRING_NOTE =
  "The sandbox hides the system's keyring. If the API key is stored there, put it in ~/.gemini/.env as GEMINI_API_KEY.";

/** The variables that Gemini CLI would load from the user's `.env` by hand. The environment beats that file. */
export function savedVariables(env: Env, { user }: Settings): Env {
  const folder = userFolder(env);
  const text = readConfigText(join(folder, '.env')) ?? readConfigText(join(dirname(folder), '.env')) ?? '';
  const named = [...JSON.stringify(user.values).matchAll(/\$\{?(\w+)/g)].map(([, name]) => name);
  const isKept = (name: string): boolean => SIGN_IN_VARIABLE.test(name) || named.includes(name);
  return Object.fromEntries(Object.entries(parse(text)).filter(([name]) => isKept(name) && env[name] === undefined));
}

/** How a run signs in. `cli` has the saved variables already. */
export function signInLaunch(task: Task, cli: Cli, settings: Settings): Pick<Launch, 'env' | 'access' | 'leftOut'> {
  if (task.scriptedModelUrl) return { env: scriptedEnvironment(task.scriptedModelUrl, cli.env) };
  const file = loginFile(settings, cli.env);
  // A switch or a relative path would take the system prompt from the project.
  const systemPrompt = expandPath(cli.env.GEMINI_SYSTEM_MD ?? '', cli.env);
  const env = { [LOGIN_VARIABLE]: file, GEMINI_SYSTEM_MD: isAbsolute(systemPrompt) ? systemPrompt : undefined };
  const notes = unloadedEnvFiles(task, cli.env);
  if (!task.sandboxed) return { env, leftOut: notes };

  const type = authType(settings, cli.env);
  const { leftOut, ...access } = signInAccess(task, cli, {
    env: { ...cli.env, GEMINI_SYSTEM_MD: env.GEMINI_SYSTEM_MD },
    values: [],
    providers: type === undefined ? [] : [type],
  });
  const mayUseKeyring = type === 'gemini-api-key' && !cli.env.GEMINI_API_KEY && process.platform === 'linux';
  return { env, access, leftOut: [...notes, ...leftOut, ...(mayUseKeyring ? [KEYRING_NOTE] : [])] };
}

function unloadedEnvFiles(task: Task, env: Env): string[] {
  return projectOf(task)
    .folders.filter((folder) => folder !== dirname(userFolder(env)))
    .flatMap((folder) => [join(folder, '.gemini', '.env'), join(folder, '.env')])
    .filter((file) => existsSync(file))
    .map((file) => `${file} is not loaded, because a project may not choose the account or the server.`);
}

function scriptedEnvironment(url: string, env: Env): Env {
  const signIn = Object.keys(env).filter((name) => SIGN_IN_VARIABLE.test(name) || name === 'GEMINI_CLI_AUTH_OVERRIDE');
  return {
    ...unsetting(signIn),
    GOOGLE_GEMINI_BASE_URL: `${new URL(url).origin}/gemini`,
    GEMINI_API_KEY: 'scripted',
    METADATA_SERVER_DETECTION: 'none',
  };
}
