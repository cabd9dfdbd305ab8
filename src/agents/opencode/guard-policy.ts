import { readlinkSync } from 'node:fs';
import { basename, dirname, join, relative, resolve, sep } from 'node:path';
import { foldName, isNtfsAlias } from '../../common/file-names.js';
import { asString, type JsonObject } from '../../common/json.js';
import { ancestors, isInside, realPath, relativePosix, toPosix } from '../../common/paths.js';
import { GUARD_REFUSAL } from '../../parsers/opencode.js';
import { isDenied, type Rule } from './user-rules.js';

// OpenCode matches its rules against a path as it is spelt, then opens it as the system resolves it. So a symlink, or
// `link/..`, leads anywhere. The guard swaps each path for the real one before the rules see it, and checks it too.

export const POLICY_VARIABLE = 'LOCAL_AGENT_HUB_GUARD';
/** Set for OpenCode's commands alone, so that a shell can tell them from a sign-in helper. */
export const COMMAND_MARKER = 'LOCAL_AGENT_HUB_COMMAND';

export interface GuardPolicy {
  cwd: string;
  /** The directory that OpenCode takes for the project. Paths in it mean `cwd`. */
  standIn: string;
  /** Undefined allows every read. */
  readable?: string[];
  writable: string[];
  /** Read-only although they lie in a writable folder. */
  protected: string[];
  /** Unreadable but for `except`. */
  concealed?: { folder: string; except: string };
  shell: boolean;
  /** The program that every command must go through. */
  confinedShell?: string;
  /** The rules of the user, the project and the organisation. Each list must allow a path. */
  userRules: Rule[][];
  /** The user's checkout, what stands for it in this run, and the folder that the rules' patterns start from. */
  project: { root: string; workRoot: string; rulesBase: string };
  /** The run's own folders, of which those rules know nothing. */
  exempt: string[];
  /** The names of a subfolder's instructions, and where a link among them may lead. Absent in a review. */
  instructions?: { names: string[]; roots: string[] };
  /** OpenCode was started with a shortened list of logins. */
  restoresLogins?: boolean;
  /** Where OpenCode keeps its logins. */
  loginFile?: string;
}

const MAX_LINKS = 40;
const PATCH_PATH = /^(\s*\*\*\* (?:(?:Add|Update|Delete) File|Move to):)([^]*)$/;
/** Git and OpenCode would run what these hold. */
const PROTECTED_NAME = /^(?:\.git|\.opencode|opencode\.jsonc?)$/;

/** Rewrites the paths in a tool call's `args` in place, and throws if the call is not allowed. */
export function guardToolCall(policy: GuardPolicy, tool: string, args: JsonObject): void {
  switch (tool) {
    case 'read':
      args.filePath = readablePath(policy, args.filePath, 'read');
      return;
    case 'grep':
    case 'glob':
      args.path = readablePath(policy, args.path, tool);
      return;
    case 'edit':
    case 'write':
      args.filePath = writablePath(policy, args.filePath);
      return;
    case 'apply_patch':
      args.patchText = (asString(args.patchText) ?? '')
        .split('\n')
        .map((line) => guardPatchLine(policy, line))
        .join('\n');
      return;
    case 'bash':
      if (!policy.shell) throw refusal('this run has no shell.');
      args.workdir = locate(policy, args.workdir);
      return;
    case 'invalid': // OpenCode's own reply to a call of a tool that it does not offer
      return;
    default:
      throw refusal(`the tool ${tool} is not available.`);
  }
}

function guardPatchLine(policy: GuardPolicy, line: string): string {
  const [, header, path] = line.startsWith(' ') ? [] : (PATCH_PATH.exec(line) ?? []);
  return header === undefined ? line : `${header} ${writablePath(policy, path?.trim())}`;
}

function readablePath(policy: GuardPolicy, named: unknown, tool: string): string {
  const path = locate(policy, named);
  obeyUserRules(policy, tool, named, path);
  if (isConcealed(policy, path)) throw refusal(`${String(named)} leads to other runs' files. Keep to the project.`);
  if (policy.readable?.some((root) => isInside(root, path)) ?? true) return path;
  throw refusal(`${String(named)} leads outside the allowed directories.`);
}

/** A search of a folder around the concealed one would go through it. */
function isConcealed({ concealed }: GuardPolicy, path: string): boolean {
  if (!concealed || isInside(concealed.except, path)) return false;
  return isInside(concealed.folder, path) || isInside(path, concealed.folder);
}

function writablePath(policy: GuardPolicy, named: unknown): string {
  const path = locate(policy, named);
  obeyUserRules(policy, 'edit', named, path);
  const isClosed = policy.protected.some((folder) => isInside(folder, path));
  const root = isClosed ? undefined : policy.writable.find((folder) => isInside(folder, path));
  const isProtected = (name: string): boolean =>
    PROTECTED_NAME.test(foldName(name)) || name !== name.trim() || name.includes('\n');
  if (root !== undefined && !relative(root, path).split(sep).some(isProtected)) return path;
  throw refusal(`${String(named)} may not be written.`);
}

/** OpenCode cannot apply these rules itself, since it takes its empty launch directory for the project. */
function obeyUserRules(policy: GuardPolicy, tool: string, named: unknown, real: string): void {
  const { userRules, project, exempt } = policy;
  const spelt = resolve(policy.cwd, asString(named) ?? '');
  if (!isInside(project.workRoot, real) && exempt.some((folder) => isInside(folder, real))) return;
  for (const given of isInside(policy.standIn, spelt) ? [real] : [real, spelt]) {
    const path = isInside(project.workRoot, given) ? join(project.root, relative(project.workRoot, given)) : given;
    const isSearch = tool === 'grep' || tool === 'glob';
    const folder = toPosix(join(isSearch ? path : dirname(path), '*'));
    const isOutside = !isInside(project.root, path) && isDenied(userRules, 'external_directory', [folder]);
    if (isOutside || (!isSearch && isDenied(userRules, tool, [relativePosix(project.rulesBase, path), toPosix(path)])))
      throw refusal(`a rule in OpenCode's config denies ${String(named)}.`);
  }
}

function locate({ cwd, standIn }: GuardPolicy, named: unknown): string {
  const path = resolve(cwd, asString(named) ?? '');
  const real = followLinks(isInside(standIn, path) ? join(cwd, relative(standIn, path)) : path, MAX_LINKS);
  // No rule would recognise the file by an alias that the system has left unresolved.
  const steps = ancestors(real).slice(0, -1);
  if (!steps.some((step) => isNtfsAlias(dirname(step), basename(step)))) return real;
  throw refusal(`${String(named)} is an alias. Use the file's full name.`);
}

/** The real path, also of a file that does not exist yet or that a dangling link names. */
function followLinks(path: string, linksLeft: number): string {
  const real = realPath(path);
  if (real !== undefined || dirname(path) === path) return real ?? path;
  const entry = join(followLinks(dirname(path), linksLeft), basename(path));
  let target: string;
  try {
    target = readlinkSync(entry);
  } catch {
    return entry;
  }
  if (linksLeft === 0) throw refusal(`${path} is a loop of links.`);
  return followLinks(resolve(dirname(entry), target), linksLeft - 1);
}

function refusal(reason: string): Error {
  return new Error(`${GUARD_REFUSAL} ${reason}`);
}
