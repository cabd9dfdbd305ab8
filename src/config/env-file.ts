import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parseEnv } from 'node:util';
import { HubError, messageOf } from '../common/errors.js';
import { PACKAGE_ROOT } from '../package.js';
import { ENV_FILE, unquote, type Env } from './setting.js';
import { withConfigFile } from './user-config.js';

/**
 * The real environment over the `.env` file in the package folder, or over `envFile`, with the user's config file.
 * The working directory is the host's project, which is untrusted, so no file is ever looked for there.
 */
export function loadEnvironment(envFile?: string, real: Env = process.env): Env {
  const file = envFile ?? join(PACKAGE_ROOT, '.env');
  if (envFile === undefined && !existsSync(file)) return withConfigFile({ ...real });
  const unset = Object.entries(readEnvFile(file)).filter(([name]) => !unquote(real[name]));
  const names = unset.map(([name]) => name);
  return withConfigFile({ ...real, ...Object.fromEntries(unset), [ENV_FILE]: { path: resolve(file), names } });
}

function readEnvFile(file: string): Env {
  try {
    const saved = new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file));
    return parseEnv(saved);
  } catch (error) {
    throw new HubError('invalid_setting', `Cannot read ${file}: ${messageOf(error)}`, 'Save it as UTF-8 text.');
  }
}

/** `--env-file` belongs to no one command, so it is taken out first. */
export function takeEnvFile(args: string[]): string | undefined {
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  const index = args.slice(0, end).findIndex((arg) => /^--env-file(?:=|$)/.test(arg));
  if (index < 0) return undefined;
  const [option = ''] = args.splice(index, 1);
  return option.includes('=') ? option.slice(option.indexOf('=') + 1) : args.splice(index, 1)[0];
}
