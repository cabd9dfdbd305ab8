import { homedir } from 'node:os';
import { isAbsolute, join } from 'node:path';
import { listDirectory } from '../../common/files.js';
import { asArray, asObject, asString, type JsonObject } from '../../common/json.js';
import { expandHome, isInside, realPath, realPathOrGiven } from '../../common/paths.js';
import type { Env } from '../../config/setting.js';
import type { Task } from '../agent.js';
import { projectOf, readConfig, withCopy } from '../project.js';

/** The user's model and the way to it, and nothing that grants or runs anything. */
const KEPT_SETTINGS = [
  'model',
  'effortLevel',
  'contextTier',
  'autoTier',
  'continueOnAutoMode',
  'proxyUrl',
  'proxyKerberosServicePrincipal',
  'storeTokenPlaintext',
  'deniedUrls',
];

export function userFolder(env: Env): string {
  return env.COPILOT_HOME || join(homedir(), '.copilot');
}

/** Earlier versions kept the settings in config.json, beside the login. */
export function userSettings(env: Env): JsonObject {
  return { ...readConfig(join(userFolder(env), 'config.json')), ...readConfig(join(userFolder(env), 'settings.json')) };
}

export function runSettings(user: JsonObject): JsonObject {
  const kept = Object.fromEntries(KEPT_SETTINGS.map((name) => [name, user[name]]));
  return { ...kept, disableAllHooks: true, memory: false, ide: { autoConnect: false } };
}

export function wantsOwnSandbox(user: JsonObject): boolean {
  return asObject(user.sandbox).enabled === true;
}

/** What the user's policy for Copilot CLI's own sandbox denies, in the checkout and in the worktree. */
export function deniedPaths(task: Task, user: JsonObject): string[] {
  if (!wantsOwnSandbox(user)) return [];
  const listed = asArray(asObject(asObject(asObject(user.sandbox).userPolicy).filesystem).deniedPaths);
  return listed
    .map((path) => expandHome(asString(path) ?? ''))
    .filter((path) => isAbsolute(path))
    .flatMap((path) => withCopy(projectOf(task), realPathOrGiven(path)));
}

export function deniedPathTest(denied: string[]): (path: string) => boolean {
  return (path) => denied.some((each) => isInside(each, path));
}

/** Names the config that Copilot CLI obeys by hand, and not in a run. */
export function settingsWarnings(task: Task, user: JsonObject, env: Env): string[] {
  const { root } = projectOf(task);
  const hasHooks = (folder: string): boolean => listDirectory(join(folder, 'hooks')).some((n) => n.endsWith('.json'));
  const foldersWithHooks = [
    ...(hasHooks(userFolder(env)) || Object.keys(asObject(user.hooks)).length > 0 ? [userFolder(env)] : []),
    ...[join(root, '.github')].filter(hasHooks),
  ];
  const ofProject = ['settings.json', 'settings.local.json']
    .map((name) => join(root, '.github', 'copilot', name))
    .filter((file) => realPath(file) !== undefined);
  return [
    ...(user.disableAllHooks === true ? [] : foldersWithHooks).map(
      (folder) => `The hub runs no hooks, so those in ${folder} did not check this run.`,
    ),
    ...ofProject.map((file) => `${file} is not loaded, because a run never trusts the repository.`),
  ];
}
