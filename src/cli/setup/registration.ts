import { statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { asArray, asObject, type JsonObject } from '../../common/json.js';
import { expandHome, realPath } from '../../common/paths.js';
import { AGENT_SETTINGS } from '../../config/agent-settings.js';
import { capitalName, loadEnvironment, takeEnvFile } from '../../config/env-file.js';
import { pathMistake } from '../../config/path-setting.js';
import { CONFIG_FILE, readSetting, unquote, type Env } from '../../config/setting.js';
import { findSystemProgram } from '../../process/find-program.js';
import { usageError } from '../command.js';

const SLACK_SECONDS = 60;
/** Hosts expand these in their configs, and offer no way to escape them. */
const HOST_VARIABLE = /\$\{|\{(?:env|file):/;

/** How a host is to start the hub. Every path is absolute, so the project it is started in has no say in what runs. */
export interface Registration {
  node: string;
  packageRoot: string;
  entry: string;
  envFile?: string;
  roots: string[];
  allowWrite: boolean;
  extraEnv: Record<string, string>;
}

export interface ServerEntry {
  command: string;
  args: string[];
  env: JsonObject;
}

interface Choices {
  root?: string[];
  env?: string[];
  'allow-write'?: boolean;
  plugin?: boolean;
}

export function describeRegistration(packageRoot: string, choices: Choices): Registration {
  const roots = [...new Set(choices.root?.map(checkRoot))];
  const typedFile = takeEnvFile(process.argv.slice(2));
  const paths = {
    node: stableNode(),
    entry: join(packageRoot, 'dist', 'index.js'),
    envFile: typedFile && resolve(typedFile),
  };
  const expanded = [...roots, ...Object.values(paths)].find((path) => HOST_VARIABLE.test(path ?? ''));
  if (expanded) throw usageError(`A host would read part of ${expanded} as a variable. Use a link with a plain name.`);

  const extraEnv = Object.fromEntries((choices.env ?? []).map(parseAssignment));
  const registration = { ...paths, packageRoot, roots, allowWrite: choices['allow-write'] === true, extraEnv };
  const env = entryEnvironment(serverEntry(registration));
  if (choices.plugin || readSetting(AGENT_SETTINGS.allowedRoots, env).value.length > 0) return registration;
  throw (
    env[CONFIG_FILE]?.refusal ??
    usageError('Name the directory that agents may work in: --root DIR, or allowed_roots in your config file.')
  );
}

/** The registration over a host's earlier entry, whose other settings and `--env-file` stay. */
export function serverEntry(registration: Registration, earlier: JsonObject = {}): ServerEntry {
  const { node, entry, roots, allowWrite, extraEnv } = registration;
  const envFile = registration.envFile ?? takeEnvFile(asArray(earlier.args).map(String));
  return {
    command: node,
    args: envFile ? [entry, '--env-file', envFile] : [entry],
    env: {
      ...asObject(earlier.env),
      ...extraEnv,
      // What was not chosen is empty. That counts as unset, so the user's files apply, and it hides a variable that
      // the host inherited or that a project set.
      AGENT_ALLOWED_ROOTS: roots.join(','),
      AGENT_ALLOW_WRITE: allowWrite ? 'true' : '',
    },
  };
}

/** A call may wait for a slot as long as it may then run. */
export function toolTimeoutSeconds(entry: ServerEntry): number {
  return 2 * readSetting(AGENT_SETTINGS.maxTimeoutSeconds, entryEnvironment(entry)).value + SLACK_SECONDS;
}

/** Says so if the gate will be open although `--allow-write` was not given. */
export function gateNotes(entry: ServerEntry): string[] {
  const { value, source } = readSetting(AGENT_SETTINGS.allowWrite, entryEnvironment(entry));
  return value && 'file' in source ? [`Writing is allowed, because ${source.file} allows it.`] : [];
}

/** What a hub started from this entry would read its settings from. */
function entryEnvironment({ args, env }: ServerEntry): Env {
  return loadEnvironment(takeEnvFile([...args]), { ...process.env, ...asSettings(env) });
}

export function asSettings(env: JsonObject): Record<string, string> {
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, String(value)]));
}

function checkRoot(typed: string): string {
  if (unquote(typed) === '') throw usageError('--root is empty.');
  const root = resolve(expandHome(unquote(typed)));
  if (/[,\n]/.test(root))
    throw usageError(`A root cannot hold a comma or a line break: ${root}. Repeat --root for several.`);
  if (realPath(root) && statSync(root).isDirectory()) return root;
  const advice = pathMistake(unquote(typed)) ? ' Write the path out, and repeat --root for several.' : '';
  throw usageError(`--root ${root} is not a directory.${advice}`);
}

function parseAssignment(typed: string): [string, string] {
  const [, typedName, value = ''] = /^\s*([A-Za-z_]\w*)\s*=(.*)$/s.exec(typed) ?? [];
  if (!typedName) throw usageError('--env takes NAME=VALUE.');
  const name = capitalName(typedName);
  if (['AGENT_ALLOWED_ROOTS', 'AGENT_ALLOW_WRITE'].includes(name))
    throw usageError(`${name} is set by --root and --allow-write.`);
  return [name, unquote(value)];
}

/** A package manager's link outlives an upgrade of Node, and the versioned folder behind it does not. */
function stableNode(): string {
  const link = findSystemProgram('node', {});
  return link && realPath(link) === realPath(process.execPath) ? link : process.execPath;
}
