import { join } from 'node:path';
import { asArray, asObject, asString, type JsonObject } from '../../common/json.js';
import type { Env } from '../../config/setting.js';
import { unsetting } from '../../policy/environment.js';
import { findProgram, pathFolders } from '../../process/find-program.js';
import type { Cli, Launch, SignInCommand, Task } from '../agent.js';
import { readConfig } from '../project.js';
import { signInAccess } from '../sign-in/access.js';
import { askForToken } from './hidden-token.js';
import { userFolder } from './settings.js';
import { LOGIN_VARIABLE, loginFile, readLogin } from './stored-login.js';

const TOKEN_VARIABLES = ['COPILOT_GITHUB_TOKEN', 'GH_TOKEN', 'GITHUB_TOKEN'];
/** Those of Copilot CLI's own variables that lead to the model. */
export const SIGN_IN_VARIABLE =
  /^(?:GITHUB_)?COPILOT_(?:(?:PROVIDERS?|PROXY|ENTRA)_\w+|GITHUB_TOKEN|GH_HOST|INTEGRATION_ID|MODEL|AUTO_TIER|OFFLINE|(?:DEBUG_GITHUB_)?API_URL)$/;
const KEYRING_NOTE =
  "The sandbox hides the system's keyring, and Copilot CLI gave the hub no token from there. Put one in COPILOT_GITHUB_TOKEN.";

/** How a run signs in. `runEnv` is what the run lays over the environment. */
export async function signInLaunch(
  task: Task,
  cli: Cli,
  runEnv: Env,
): Promise<Pick<Launch, 'env' | 'access' | 'leftOut'>> {
  if (task.scriptedModelUrl) return { env: scriptedEnvironment(task.scriptedModelUrl, cli.env) };
  const env = { [LOGIN_VARIABLE]: loginFile(cli.env) };
  if (!task.sandboxed) return { env };

  const values = keyCommands(cli.env).flatMap(({ command }) => command);
  const { leftOut, ...access } = signInAccess(task, cli, { env: cli.env, values });
  if (!mayHaveHiddenToken(cli.env)) return { env, access, leftOut };
  const token = await askForToken({ ...cli, env: { ...cli.env, ...runEnv, ...env } });
  const isMissing = token === undefined && readLogin(cli.env).hasUser;
  return { env: { ...env, ...token }, access, leftOut: [...leftOut, ...(isMissing ? [KEYRING_NOTE] : [])] };
}

/** Whether Copilot CLI has a token in a variable or in its file, or a provider that needs none. */
export function hasVisibleSignIn(env: Env): boolean {
  return hasSignInVariable(env) || readLogin(env).hasToken || providers(env).length > 0;
}

/** The programs that print a provider's key. */
export function keyCommands(env: Env): SignInCommand[] {
  const named = [
    { setting: 'COPILOT_PROVIDER_API_KEY_COMMAND', command: env.COPILOT_PROVIDER_API_KEY_COMMAND },
    ...providers(env).map(({ apiKeyCommand }) => ({ setting: 'apiKeyCommand', command: asString(apiKeyCommand) })),
  ];
  return named.flatMap(({ setting, command }) => (command ? { setting, command } : []));
}

/** Whether Copilot CLI may sign in by the keyring or by `gh`, both of which the sandbox hides. */
function mayHaveHiddenToken(env: Env): boolean {
  const { hasUser, hasToken } = readLogin(env);
  if (hasSignInVariable(env) || hasToken || env.COPILOT_OFFLINE === 'true') return false;
  return hasUser || findProgram('gh', pathFolders(env)) !== undefined;
}

function hasSignInVariable(env: Env): boolean {
  return [...TOKEN_VARIABLES, 'COPILOT_PROVIDER_BASE_URL'].some((name) => env[name]);
}

function providers(env: Env): JsonObject[] {
  const file = env.COPILOT_PROVIDERS_CONFIG || join(userFolder(env), 'providers.json');
  return asArray(readConfig(file).providers).map(asObject);
}

function scriptedEnvironment(url: string, env: Env): Env {
  const signIn = Object.keys(env).filter((name) => SIGN_IN_VARIABLE.test(name) || TOKEN_VARIABLES.includes(name));
  return {
    ...unsetting(signIn),
    COPILOT_OFFLINE: 'true',
    COPILOT_PROVIDER_BASE_URL: `${new URL(url).origin}/copilot/v1`,
    COPILOT_MODEL: 'scripted',
  };
}
