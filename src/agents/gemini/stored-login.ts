import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { asString } from '../../common/json.js';
import type { Env } from '../../config/setting.js';
import type { LoginCopy } from '../../process/login-copies.js';
import type { Cli, LoginDescription } from '../agent.js';
import { userFolder, valueAt, type Settings } from './settings.js';

/** Set in a run that signs in by a stored file. It holds that file's path in the user's own folder. */
export const LOGIN_VARIABLE = 'LOCAL_AGENT_HUB_GEMINI_LOGIN';
export const GOOGLE_LOGIN = 'oauth-personal';

const OAUTH_FILE = 'oauth_creds.json';
/** What Gemini CLI uses where it has no keyring, encrypted with the names of the machine and the user. */
const KEYRING_FILE = 'gemini-credentials.json';
const TOKEN_FIELDS = ['access_token', 'refresh_token', 'id_token', 'expiry_date', 'scope', 'token_type'];
const REFRESH_MARGIN_MS = 5 * 60_000;

/** The way in which Gemini CLI will sign in, by its own name for it. */
export function authType({ defaults, user, system }: Settings, env: Env): string | undefined {
  const selected = [system, user, defaults].map((source) => valueAt(source, 'security.auth.selectedType'));
  return asString(selected.find(Boolean)) ?? (env.GOOGLE_GENAI_USE_GCA === 'true' ? GOOGLE_LOGIN : undefined);
}

/** The file in the user's folder by which a run signs in, if there is one. */
export function loginFile(settings: Settings, env: Env): string | undefined {
  const type = authType(settings, env);
  const encrypted = env.GEMINI_FORCE_ENCRYPTED_FILE_STORAGE === 'true' ? [KEYRING_FILE] : [];
  const ofKey = type === 'gemini-api-key' && !env.GEMINI_API_KEY ? [KEYRING_FILE] : [];
  const names = type === GOOGLE_LOGIN ? [...encrypted, OAUTH_FILE] : ofKey;
  return names.map((name) => join(userFolder(env), name)).find((file) => existsSync(file));
}

export function usesEncryptedLogin(settings: Settings, env: Env): boolean {
  return loginFile(settings, env)?.endsWith(KEYRING_FILE) === true;
}

/** Gemini CLI saves a token by renaming a new file over the old one, so a run gets a copy and not a link. */
export function describeLogin(args: readonly string[], { env }: Cli): LoginDescription | undefined {
  const file = env[LOGIN_VARIABLE];
  if (!file || args.includes('--version')) return undefined;
  const copyOf = (name: string): LoginCopy => ({ file, copy: join(userFolder(env), name) });
  if (file.endsWith(OAUTH_FILE)) {
    const tokens = [{ file, expiryKeys: ['expiry_date'], marginMs: REFRESH_MARGIN_MS }];
    return { tokens, copies: [{ ...copyOf(OAUTH_FILE), fields: TOKEN_FIELDS }] };
  }
  const holdsToken = env.GEMINI_FORCE_ENCRYPTED_FILE_STORAGE === 'true';
  return { tokens: [], copies: [copyOf(KEYRING_FILE)], hiddenIn: holdsToken ? file : undefined };
}
