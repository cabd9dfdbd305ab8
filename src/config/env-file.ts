import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { HubError, messageOf } from '../common/errors.js';
import { decodeText } from '../common/text.js';
import { PACKAGE_ROOT } from '../package.js';
import { parseEnvText, READ_BY_HUB } from './env-text.js';
import { withHomeExpanded } from './home-variables.js';
import { ENV_FILE, unquote, type Env } from './setting.js';
import { withConfigFile } from './user-config.js';

/** The hub's own settings, in which `~` is not expanded here: each has its parser, and some hold free text. */
const OWN_SETTING = /^(?:AGENT|ADVISOR|DELEGATE|SECOND_OPINION|MCP)_/;

/**
 * The real environment over the `.env` file in the package folder, or over `envFile`, with the user's config file.
 * The working directory is the host's project, which is untrusted, so no file is ever looked for there.
 */
export function loadEnvironment(envFile?: string, given: Env = process.env, platform = process.platform): Env {
  // Names on Windows have no letter case, but a copy of its environment does.
  const real = platform === 'win32' ? withCapitalNames({ ...given }) : { ...given };
  const file = envFile ?? join(PACKAGE_ROOT, '.env');
  if (envFile === undefined && !existsSync(file)) return withConfigFile(withHomeExpanded(real, OWN_SETTING));
  const fold = (name: string): string => (platform === 'win32' ? name.toUpperCase() : name);
  const taken = new Set(Object.keys(real).flatMap((name) => (unquote(real[name]) ? fold(name) : [])));
  const unset = Object.entries(withCapitalNames(readEnvFile(file))).filter(([name]) => !taken.has(fold(name)));
  const names = unset.map(([name]) => name);
  const env = withHomeExpanded({ ...real, ...Object.fromEntries(unset) }, OWN_SETTING);
  return withConfigFile({ ...env, [ENV_FILE]: { path: resolve(file), names } });
}

/** A setting's name as the hub reads it. Any other name stays as it is. */
export function capitalName(name: string): string {
  return READ_BY_HUB.test(name) ? name.toUpperCase() : name;
}

/** The name in capitals wins even if it is empty, which is how a host's entry hides a variable. */
function withCapitalNames(env: Env): Env {
  const entries = Object.entries(env).filter(([name]) => capitalName(name) === name || !(capitalName(name) in env));
  return Object.fromEntries(entries.map(([name, value]) => [capitalName(name), value]));
}

function readEnvFile(file: string): Env {
  try {
    return parseEnvText(decodeText(readFileSync(file)));
  } catch (error) {
    const hint = error instanceof HubError ? error.hint : 'Save it as UTF-8 text.';
    throw new HubError('invalid_setting', `Cannot read ${file}: ${messageOf(error)}.`, hint);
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
