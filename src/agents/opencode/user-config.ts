import { mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { parse, printParseErrorCode, type ParseError } from 'jsonc-parser';
import { HubError } from '../../common/errors.js';
import { readText } from '../../common/files.js';
import { asObject, isObject, type JsonObject } from '../../common/json.js';
import { expandHome, toPosix } from '../../common/paths.js';
import type { Env } from '../../config/setting.js';
import { openCodeFolders } from './folders.js';

// OpenCode imports the plugins and tools in its config folders and starts their MCP servers, even with --pure.
// So it is never shown those folders. It gets a copy of the user's config, less all that runs or grants anything.

export const CONFIG_FILES = ['opencode.json', 'opencode.jsonc'];
const DROPPED_KEYS =
  'plugin plugins mcp permission tools command skills references reference server experimental'.split(' ');
const FILE_REFERENCE = /\{file:([^}]+)\}/g;

export interface UserConfig {
  values: JsonObject;
  /** Lowest precedence first. */
  folders: string[];
  /** What its `{file:…}` references name, such as keys. */
  referencedFiles: string[];
}

/** Read afresh for every run, and merged in OpenCode's own order. */
export function readUserConfig(env: Env): UserConfig {
  const global = openCodeFolders(env).config;
  const others = [join(homedir(), '.opencode'), ...(env.OPENCODE_CONFIG_DIR ? [env.OPENCODE_CONFIG_DIR] : [])];
  const files = [
    ...['config.json', ...CONFIG_FILES].map((name) => join(global, name)),
    ...(env.OPENCODE_CONFIG ? [env.OPENCODE_CONFIG] : []),
    ...others.flatMap((folder) => CONFIG_FILES.map((name) => join(folder, name))),
  ];
  const layers = [
    ...files.map((file) => ({ source: file, base: dirname(file), text: readText(file) })),
    { source: 'OPENCODE_CONFIG_CONTENT', base: global, text: env.OPENCODE_CONFIG_CONTENT },
  ];

  const referencedFiles: string[] = [];
  const merged = layers.reduce<JsonObject>((lower, { source, base, text = '' }) => {
    const kept = Object.entries(parseConfig(text, source)).filter(([key]) => !DROPPED_KEYS.includes(key));
    const anchored = JSON.stringify(Object.fromEntries(kept)).replace(FILE_REFERENCE, (_, file: string) => {
      const path = toPosix(resolve(base, expandHome(file)));
      referencedFiles.push(path);
      return `{file:${path}}`;
    });
    return mergeDeep(lower, asObject(JSON.parse(anchored)));
  }, {});
  return { values: merged, folders: [global, ...others], referencedFiles };
}

export function parseConfig(text: string, source: string): JsonObject {
  const errors: ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [first] = errors;
  if (!first) return asObject(value);
  const line = text.slice(0, first.offset).split('\n').length;
  const message = `${source} is not valid JSON: ${printParseErrorCode(first.error)} on line ${line}.`;
  throw new HubError('agent_error', message, "Correct OpenCode's config there.");
}

/** Writes `values` as the only config that OpenCode will find, and returns the variables that point it there. */
export function writeConfigCopy(values: JsonObject, configHome: string): Env {
  const folder = join(configHome, 'opencode');
  mkdirSync(join(folder, 'node_modules'), { recursive: true });
  // Without the last two OpenCode writes to the folder, and waits for an npm install into it.
  const files = {
    'opencode.json': JSON.stringify({ $schema: 'https://opencode.ai/config.json', ...values }),
    '.gitignore': '*\n',
    'package-lock.json': JSON.stringify({ packages: { '': { dependencies: { '@opencode-ai/plugin': '*' } } } }),
  };
  for (const [name, content] of Object.entries(files)) writeFileSync(join(folder, name), content);
  return {
    XDG_CONFIG_HOME: configHome,
    // Where OpenCode looks for ~/.opencode, a config folder too.
    OPENCODE_TEST_HOME: configHome,
    OPENCODE_DISABLE_PROJECT_CONFIG: '1',
    OPENCODE_DISABLE_AUTOUPDATE: '1',
    OPENCODE_CONFIG: undefined,
    OPENCODE_CONFIG_DIR: undefined,
    OPENCODE_CONFIG_CONTENT: undefined,
    OPENCODE_PERMISSION: undefined,
    OPENCODE_AUTO_SHARE: undefined,
    OPENCODE_PURE: undefined,
  };
}

function mergeDeep(lower: JsonObject, upper: JsonObject): JsonObject {
  const overlaid = Object.entries(upper).map(([key, value]): [string, unknown] => {
    const below = lower[key];
    return [key, isObject(value) && isObject(below) ? mergeDeep(below, value) : value];
  });
  return { ...lower, ...Object.fromEntries(overlaid) };
}
