import { tmpdir } from 'node:os';
import { parse, resolve } from 'node:path';
import { HubError } from '../../common/errors.js';
import { readText } from '../../common/files.js';
import { asArray, asNumber, asObject, asString, isObject, type JsonObject } from '../../common/json.js';
import { expandHome, realPathOrGiven } from '../../common/paths.js';
import type { Task } from '../agent.js';
import { projectOf, withCopy } from '../project.js';
import { accessAt, type PathAccess, type PathRules } from './path-rules.js';
import { REQUIREMENTS_FILE, type CodexSettings } from './settings.js';

const GLOB = /[*?[\]]/;
const BUILT_IN: Partial<Record<string, JsonObject>> = {
  ':read-only': { filesystem: { ':root': 'read' } },
  ':workspace': { filesystem: { ':root': 'read', ':workspace_roots': 'write' } },
  ':danger-full-access': { filesystem: { ':root': 'write' } },
};

/** The permission profile that Codex would use by hand, with its paths made absolute. */
export interface UserProfile {
  name: string;
  paths: PathRules;
  deniedGlobs: string[];
  globDepth?: number;
  network: JsonObject;
}

/** Undefined if Codex would use a built-in profile, which is a mode and denies no path. */
export async function readUserProfile(task: Task, settings: CodexSettings): Promise<UserProfile | undefined> {
  const name =
    asString(settings.config.default_permissions ?? settings.requirements.defaultPermissions) ?? ':workspace';
  const required = task.origin === undefined ? {} : await requiredDenials();
  if (name in BUILT_IN && Object.keys(required).length === 0) return undefined;

  const project = projectOf(task);
  const chain = [...profileChain(name, asObject(settings.config.permissions), []), { filesystem: required }];
  const moreRoots = chain.flatMap((each) => Object.keys(asObject(each.workspace_roots)));
  const workspaces = [project.directory, ...moreRoots.map((root) => resolve(project.directory, expandHome(root)))];
  const profile: UserProfile = { name, paths: new Map(), deniedGlobs: [], network: {} };
  const add = (base: string, below: string, value: unknown): void => {
    const access: PathAccess = value === 'read' || value === 'write' ? value : 'deny';
    const path = resolve(base, below);
    const isGlob = GLOB.test(below) || (!workspaces.includes(base) && GLOB.test(base));
    if (isGlob && access === 'deny') profile.deniedGlobs.push(...withCopy(project, path));
    const plain = path.replace(/[\\/]\*\*$/, '');
    if (isGlob && (access === 'deny' || GLOB.test(plain))) return;
    for (const each of withCopy(project, realPathOrGiven(plain))) profile.paths.set(each, access);
  };

  for (const { filesystem, network } of chain) {
    const { glob_scan_max_depth: depth, ...entries } = asObject(filesystem);
    profile.globDepth = asNumber(depth) ?? profile.globDepth;
    const domains = { ...asObject(profile.network.domains), ...asObject(asObject(network).domains) };
    profile.network = { enabled: asObject(network).enabled ?? profile.network.enabled, domains };
    for (const [key, value] of Object.entries(entries)) {
      const nested = Object.entries(isObject(value) ? value : { '.': value });
      for (const base of basesOf(key, workspaces)) for (const [below, access] of nested) add(base, below, access);
    }
  }
  // The copy lies in the hub's state folder, of which the profile knows nothing.
  if (task.origin !== undefined) profile.paths.set(project.workRoot, accessAt(profile.paths, project.root));
  return profile;
}

/** The profile after those that it extends. */
function profileChain(name: string, profiles: JsonObject, seen: string[]): JsonObject[] {
  const profile = BUILT_IN[name] ?? profiles[name];
  if (!isObject(profile) || seen.includes(name)) {
    throw new HubError(
      'sandbox_unavailable',
      `Codex does not show what its permission profile "${name}" denies, so the hub cannot keep to it.`,
      "Check default_permissions in Codex's config, or use another agent.",
    );
  }
  const parent = asString(profile.extends);
  return [...(parent === undefined ? [] : profileChain(parent, profiles, [...seen, name])), profile];
}

function basesOf(key: string, workspaces: string[]): string[] {
  const [directory = ''] = workspaces;
  const special: Partial<Record<string, string[]>> = {
    ':root': [parse(directory).root],
    ':workspace_roots': workspaces,
    ':project_roots': workspaces,
    ':tmpdir': [tmpdir()],
    ':slash_tmp': ['/tmp'],
  };
  return key.startsWith(':') ? (special[key] ?? []) : [resolve(directory, expandHome(key))];
}

/** Codex enforces an organisation's `deny_read` by itself, but not on a worktree's copy of those paths. */
async function requiredDenials(): Promise<JsonObject> {
  const text = readText(REQUIREMENTS_FILE);
  if (!text?.includes('deny_read')) return {};
  const { permissions } = (await import('smol-toml')).parse(text);
  const paths = asArray(asObject(asObject(permissions).filesystem).deny_read).flatMap((path) => asString(path) ?? []);
  return Object.fromEntries(paths.map((path) => [resolve(REQUIREMENTS_FILE, '..', expandHome(path)), 'deny']));
}
