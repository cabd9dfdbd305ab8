import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { parseEnv } from 'node:util';
import { HubError, messageOf } from '../common/errors.js';
import { PACKAGE_ROOT } from '../package.js';
import type { Env } from './setting.js';

/**
 * The real environment over the `.env` file in the package folder, or over `envFile`.
 * The working directory is the host's project, which is untrusted, so no file is ever looked for there.
 */
export function loadEnvironment(envFile?: string): Env {
  const file = envFile ?? join(PACKAGE_ROOT, '.env');
  if (envFile === undefined && !existsSync(file)) return { ...process.env };
  try {
    const saved = new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(file));
    return { ...parseEnv(saved), ...process.env };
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
