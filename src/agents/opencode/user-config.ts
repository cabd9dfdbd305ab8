import { mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { readText } from '../../common/files.js';
import { asObject, isObject, parseJson, type JsonObject } from '../../common/json.js';
import { expandHome, toPosix } from '../../common/paths.js';
import type { Env } from '../../config/setting.js';
import { parseConfig } from '../project.js';
import { managedFolder, openCodeFolders } from './folders.js';

// OpenCode imports the plugins and tools in its config folders and starts their MCP servers, even with --pure.
// So OpenCode is never shown those folders. It gets a copy of the user's config, less all that runs or grants anything.

export const CONFIG_FILES = ['opencode.json', 'opencode.jsonc'];
const DROPPED_KEYS =
  'plugin plugins mcp permission tools command skills references reference server experimental'.split(' ');
const FILE_REFERENCE = /\{file:([^}]+)\}/g;

/** One source of config, whole. Its restrictions hold whatever another source allows. */
export interface ConfigSource {
  name: string;
  values: JsonObject;
}

export interface UserConfig {
  /** All sources merged, less what runs or grants anything. */
  values: JsonObject;
  /** What an organisation serves, the user's own files, and the machine's managed files. */
  sources: ConfigSource[];
  /** Lowest precedence first. */
  folders: string[];
  /** What its `{file:…}` references name, such as keys. */
  referencedFiles: string[];
  warnings: string[];
}

/** Read afresh for every run, and merged in OpenCode's own order. */
export function readUserConfig(env: Env, served: ConfigSource[] = []): UserConfig {
  const global = openCodeFolders(env).config;
  const others = [join(homedir(), '.opencode'), ...(env.OPENCODE_CONFIG_DIR ? [env.OPENCODE_CONFIG_DIR] : [])];
  const files = [
    ...['config.json', ...CONFIG_FILES].map((name) => join(global, name)),
    ...(env.OPENCODE_CONFIG ? [env.OPENCODE_CONFIG] : []),
    ...others.flatMap((folder) => CONFIG_FILES.map((name) => join(folder, name))),
  ];

  const referencedFiles: string[] = [];
  const anchor = (values: JsonObject, base: string): JsonObject => {
    const kept = JSON.stringify(withoutDropped(values)).replace(FILE_REFERENCE, (_, file: string) => {
      const path = toPosix(resolve(base, expandHome(file)));
      referencedFiles.push(path);
      return `{file:${path}}`;
    });
    return { ...values, ...asObject(JSON.parse(kept)) };
  };
  const readFile = (file: string): JsonObject => anchor(parseConfig(readText(file) ?? '', file), dirname(file));
  const own = mergeAll([
    ...files.map(readFile),
    anchor(parseConfig(env.OPENCODE_CONFIG_CONTENT ?? '', 'OPENCODE_CONFIG_CONTENT'), global),
    { permission: parseJson(env.OPENCODE_PERMISSION ?? '') ?? {} },
  ]);
  const folder = managedFolder(env);
  const managed = { name: folder, values: mergeAll(CONFIG_FILES.map((name) => readFile(join(folder, name)))) };
  const remote = served.map(({ name, values }) => ({ name, values: anchor(values, global) }));
  const sources = [...remote, { name: 'your OpenCode config', values: own }, managed];
  return {
    values: withoutDropped(mergeAll(sources.map(({ values }) => values))),
    sources,
    folders: [global, ...others],
    referencedFiles,
    warnings: [...remote, managed]
      .filter(({ values }) => values.plugin ?? values.plugins ?? values.mcp)
      .map(({ name }) => `The plugins and MCP servers in the config from ${name} are not loaded.`),
  };
}

function withoutDropped(values: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(values).filter(([key]) => !DROPPED_KEYS.includes(key)));
}

/** Later layers win. A permission that is one word stands for that word on every tool. */
export function mergeAll(layers: JsonObject[]): JsonObject {
  return layers
    .map((layer) =>
      typeof layer.permission === 'string' ? { ...layer, permission: { '*': layer.permission } } : layer,
    )
    .reduce(mergeDeep, {});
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
    // The managed config is in the copy too, less its plugins and servers.
    OPENCODE_TEST_MANAGED_CONFIG_DIR: join(configHome, 'no-managed-config'),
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
