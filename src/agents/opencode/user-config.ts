import { mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { listDirectory, readText } from '../../common/files.js';
import { asArray, asObject, asString, isObject, parseJson, type JsonObject } from '../../common/json.js';
import { toPosix } from '../../common/paths.js';
import type { Env } from '../../config/setting.js';
import { parseConfig } from '../project.js';
import { pickVariables } from '../sign-in/variables.js';
import { managedFolder, openCodeFolders } from './folders.js';
import { expandBareReferences, mapFileReferences, variablesNamedIn } from './references.js';

// OpenCode imports the plugins and tools in its config folders and starts their MCP servers, even with --pure.
// So OpenCode is never shown those folders. It gets a copy of the user's config, less all that runs or grants anything.

export const CONFIG_FILES = ['opencode.json', 'opencode.jsonc'];
const DROPPED_KEYS =
  'plugin plugins mcp permission tools command skills references reference server experimental'.split(' ');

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
  /** The withheld variables that the user's or the machine's files refer to. */
  variables: Env;
  /** The user's own plugins, which a run does not load. */
  plugins: string[];
  warnings: string[];
}

/** Read afresh for every run, and merged in OpenCode's own order. */
export function readUserConfig(env: Env, served: ConfigSource[] = [], withheld: Env = {}): UserConfig {
  const global = openCodeFolders(env).config;
  const others = [join(homedir(), '.opencode'), ...(env.OPENCODE_CONFIG_DIR ? [env.OPENCODE_CONFIG_DIR] : [])];
  const files = [
    ...['config.json', ...CONFIG_FILES].map((name) => join(global, name)),
    ...(env.OPENCODE_CONFIG ? [env.OPENCODE_CONFIG] : []),
    ...others.flatMap((folder) => CONFIG_FILES.map((name) => join(folder, name))),
  ];

  const referencedFiles: string[] = [];
  const referencedVariables: string[] = [];
  const anchor = (values: JsonObject, base: string, variables = env): JsonObject => {
    const kept = mapFileReferences(JSON.stringify(withoutDropped(values)), base, variables, (path) => {
      referencedFiles.push(path);
      return JSON.stringify(`{file:${toPosix(path)}}`).slice(1, -1);
    });
    return { ...values, ...asObject(JSON.parse(kept)) };
  };
  const readOwn = (text: string, name: string, base: string): JsonObject => {
    const byHand = { ...withheld, ...env };
    const values = anchor(parseConfig(expandBareReferences(text, base, byHand), name), base, byHand);
    referencedVariables.push(...variablesNamedIn(JSON.stringify(withoutDropped(values))));
    return values;
  };
  const readFile = (file: string): JsonObject => readOwn(readText(file) ?? '', file, dirname(file));
  const own = mergeAll([
    ...files.map(readFile),
    readOwn(env.OPENCODE_CONFIG_CONTENT ?? '', 'OPENCODE_CONFIG_CONTENT', global),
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
    variables: pickVariables(withheld, referencedVariables),
    plugins: pluginsOf(own, [global, ...others]),
    warnings: [...remote, managed]
      .filter(({ values }) => values.plugin ?? values.plugins ?? values.mcp)
      .map(({ name }) => `The plugins and MCP servers in the config from ${name} are not loaded.`),
  };
}

function pluginsOf({ plugin, plugins }: JsonObject, folders: string[]): string[] {
  // An entry is a name, or a name with its options.
  const named = [plugin, plugins].flatMap(asArray).flatMap((entry) => asString([entry].flat()[0]) ?? []);
  const files = folders.flatMap((folder) => ['plugin', 'plugins'].flatMap((name) => listDirectory(join(folder, name))));
  return [...named, ...files.filter((name) => /\.[jt]s$/.test(name))];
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
