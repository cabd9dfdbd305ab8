import { join } from 'node:path';
import { asArray, asObject } from '../../common/json.js';
import type { Env } from '../../config/setting.js';
import type { Cli, LoginDescription } from '../agent.js';
import { readConfig } from '../project.js';
import { userFolder } from './settings.js';

/** Set in a run. It holds the path of the user's own config.json. */
export const LOGIN_VARIABLE = 'LOCAL_AGENT_HUB_COPILOT_LOGIN';

/** The first name in each list is today's. Earlier versions of Copilot CLI used the others. */
const TOKEN_FIELDS = ['authTokens', 'copilotTokens', 'copilot_tokens'];
const USER_FIELDS = ['loggedInUsers', 'logged_in_users'];
const LOGIN_FIELDS = [...TOKEN_FIELDS, ...USER_FIELDS, 'lastLoggedInUser', 'last_logged_in_user'];

export function loginFile(env: Env): string {
  return join(userFolder(env), 'config.json');
}

/** What config.json says of the login. If it has a user and no token, the token lies in the system's keyring. */
export function readLogin(env: Env): { hasUser: boolean; hasToken: boolean } {
  const config = readConfig(loginFile(env));
  return {
    hasUser: USER_FIELDS.some((name) => asArray(config[name]).length > 0),
    hasToken: TOKEN_FIELDS.some((name) => Object.keys(asObject(config[name])).length > 0),
  };
}

/** config.json also holds trusted folders and plugins, so a run's copy has only the login. Its token has no expiry. */
export function describeLogin(_args: readonly string[], { env }: Cli): LoginDescription | undefined {
  const file = env[LOGIN_VARIABLE];
  if (!file) return undefined;
  return { tokens: [], copies: [{ file, copy: loginFile(env), fields: LOGIN_FIELDS, isPartial: true }] };
}
