import { existsSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { parse } from 'dotenv';
import { HubError, messageOf } from '../common/errors.js';
import { decodeText } from '../common/text.js';
import { PACKAGE_ROOT } from '../package.js';
import { withHomeExpanded } from './home-variables.js';
import { ENV_FILE, unquote, type Env } from './setting.js';
import { withConfigFile } from './user-config.js';

/** The hub's settings and the CLIs' variables that it reads, all of which are spelt in capitals. */
const READ_BY_HUB =
  /^(?:AGENT|ADVISOR|DELEGATE|SECOND_OPINION|MCP|OPENAI|OPENROUTER|ANTHROPIC|OLLAMA|CODEX|CLAUDE|GEMINI|OPENCODE|XDG)_/i;
/** These have parsers of their own, and some hold free text. */
const OWN_SETTING = /^(?:AGENT|ADVISOR|DELEGATE|SECOND_OPINION|MCP)_/;
/** As in a shell, only a `#` after a space starts a comment. One straight after a quoted value does too. */
const LITERAL_HASH = /#(?<=\S#)(?<!^[^=\n]*=[ \t]*(?:"[^"\n]*"|'[^'\n]*')#)/gm;
/** A line, or all the lines of a quoted value. */
const ENTRY = /^[ \t]*(?:(?:export[ \t]+)?\w+[ \t]*=[ \t]*(?:"[^"]*"|'[^']*'|`[^`]*`))?.*/gm;
/** How cmd, PowerShell and Bash's `declare` spell an assignment. */
const OTHER_SHELL = /^\s*(?:@?set\s+"(\w+=.*)"\s*$|(?:@?set\s+|\$env:|(?:declare|typeset)\s+-x\s+)(?=\w+\s*=))/i;
const WITHOUT_EQUALS = /^\s*(?:(?:setx?|setenv|export)\s+(?:-\w+\s+)*)?([A-Z]+_[A-Z_]+)[ \t]+[^\s=#:]/;
/** A value, or an item of a list, that starts like a path on Windows. */
const WINDOWS_PATH = /(?:^|[=,;])[\s"']*(?:[a-z]:|~|%\w+%|\.{1,2}|\\)\\/i;
const QUOTED_ITEMS = /^([^=#\n]+=[ \t]*)((?:(?:"[^"\n`]*"|'[^'\n`]*')[ \t]*,[ \t]*)+[^#\r\n`]*)/gm;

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

/**
 * The only escape is `\n` in double quotes, and not in a Windows path. dotenv has no option for that, so every other
 * backslash, and a `#` within a word, passes through it as a code that starts with a NUL, which
 * `decodeText` has ruled out.
 */
export function parseEnvText(text: string): Record<string, string> {
  const masked = text
    .replace(ENTRY, plainAssignment)
    .replace(LITERAL_HASH, '\0h')
    .replace(/.+/g, (line) => line.replace(WINDOWS_PATH.test(line) ? /\\/g : /\\(?!n)/g, '\0b'))
    // dotenv would take the outer quotes off `"/a","/b"`.
    .replace(QUOTED_ITEMS, (_, name: string, items: string) => `${name}\`${items.trim()}\``);
  const entries = Object.entries(parse(masked, { fast: true }));
  const unmask = (value: string): string => value.replaceAll('\0b', '\\').replaceAll('\0h', '#');
  return Object.fromEntries(entries.map(([name, value]) => [name, unmask(value)]));
}

/** dotenv passes over a line that it does not know, and the setting in it would be lost without a word. */
function plainAssignment(entry: string): string {
  const name = WITHOUT_EQUALS.exec(entry)?.[1];
  if (name === undefined || !READ_BY_HUB.test(name)) return entry.replace(OTHER_SHELL, '$1');
  throw new HubError('invalid_setting', `the line that sets ${name} has no "="`, `Write it as ${name}=value.`);
}

/** `--env-file` belongs to no one command, so it is taken out first. */
export function takeEnvFile(args: string[]): string | undefined {
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  const index = args.slice(0, end).findIndex((arg) => /^--env-file(?:=|$)/.test(arg));
  if (index < 0) return undefined;
  const [option = ''] = args.splice(index, 1);
  return option.includes('=') ? option.slice(option.indexOf('=') + 1) : args.splice(index, 1)[0];
}
