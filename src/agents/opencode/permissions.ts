import { join, parse, relative } from 'node:path';
import type { JsonObject } from '../../common/json.js';
import { isInside, relativePosix, toPosix } from '../../common/paths.js';
import { locateRepository } from '../../git/locate.js';
import type { Launch, Task } from '../agent.js';
import { projectOf } from '../project.js';
import { confinedShell, mayHaveShell, type ShellPlan } from '../shell.js';
import type { GuardPolicy } from './guard-policy.js';
import { isDenied, restricts, rulesFor, type Rule } from './user-rules.js';

/** OpenCode's own rules. The last match wins, and nothing is left at "ask", which nobody would answer. */
export function permissionRules(task: Task, launchDirectory: string, userRules: Rule[][]): JsonObject {
  // Edit patterns are relative to the git root around the launch directory; external_directory takes absolute ones.
  const base = locateRepository(launchDirectory)?.root ?? parse(launchDirectory).root;
  const allow = (patterns: string[]): JsonObject => ({
    '*': 'deny',
    ...Object.fromEntries(patterns.map((pattern) => [toPosix(pattern), 'allow'])),
  });
  // With the state folder in cwd, every path starts with "..", and only the guard can tell them apart.
  const around = task.protectedPaths.some((path) => isInside(path, base)) ? ['../*'] : [];
  const editable = allow([
    ...around,
    ...[task.cwd, task.scratchDir].map((folder) => join(relative(base, folder), '*')),
  ]);
  const closed = task.protectedPaths
    .filter((path) => !isInside(path, base))
    .map((path) => [toPosix(join(relative(base, path), '*')), 'deny'] as const);
  const unlessOff = (tool: string, rules: JsonObject): JsonObject | 'deny' =>
    userRules.map((list) => rulesFor(list, tool)).some(deniesAll) ? 'deny' : rules;
  // Only OpenCode can tell which directories a command names. The run's own always count as outside its launch directory.
  const outside = mayHaveShell(task) ? narrowed(userRules, 'external_directory') : { '*': 'allow' };
  const own = [projectOf(task).workRoot, task.scratchDir].map((at) => [toPosix(join(at, '*')), 'allow'] as const);
  return {
    '*': 'deny',
    read: unlessOff('read', { '*': 'allow', '*.env': 'deny', '*.env.*': 'deny', '*.env.example': 'allow' }),
    grep: narrowed(userRules, 'grep'),
    glob: narrowed(userRules, 'glob'),
    external_directory: task.confineReads
      ? allow(task.roots.map((root) => join(root, '*')))
      : { ...outside, ...Object.fromEntries(own) },
    ...(task.write && {
      edit: unlessOff('edit', { ...editable, '.git/*': 'deny', '*/.git/*': 'deny', ...Object.fromEntries(closed) }),
    }),
    ...(mayHaveShell(task) && { bash: narrowed(userRules, 'bash') }),
  };
}

/** The task's shell, unless the user's rules leave no command. */
export function allowedShell(task: Task, userRules: Rule[][]): ShellPlan | undefined {
  if (!mayHaveShell(task) || !userRules.some((list) => deniesAll(rulesFor(list, 'bash')))) return task.shell;
  return { kind: 'none', reason: 'a rule in its config denies all of bash', fix: 'Remove that rule to give it one.' };
}

/** The user's rules for reading and editing, by the paths of the run's own copy of the project. */
export function shellAccess(task: Task, userRules: Rule[][]): Launch['shellAccess'] {
  const { root, workRoot, rulesBase } = rulesProject(task);
  const denies = (permission: string, path: string): boolean => {
    const original = join(root, relative(workRoot, path));
    return isDenied(userRules, permission, [relativePosix(rulesBase, original), toPosix(original)]);
  };
  const hasLimits = ['read', 'edit'].some((name) => userRules.some((list) => rulesFor(list, name).some(restricts)));
  return hasLimits
    ? { limitOf: (path) => (denies('read', path) ? 'hidden' : denies('edit', path) ? 'read' : 'write') }
    : {};
}

function rulesProject(task: Task): GuardPolicy['project'] {
  const { root, workRoot } = projectOf(task);
  return { root, workRoot, rulesBase: locateRepository(root) ? root : parse(root).root };
}

function deniesAll(rules: Rule[]): boolean {
  return rules[0]?.pattern === '*' && rules.every(restricts);
}

/** Allows all but what a list denies. Only the first list keeps its exceptions, since a later one's would reopen the others. */
function narrowed(userRules: Rule[][], permission: string): JsonObject {
  const lists = userRules.map((list) => rulesFor(list, permission)).filter((list) => list.some(restricts));
  const [first = [], ...others] = new Map(lists.map((list) => [JSON.stringify(list), list])).values();
  const actions = new Map([['*', 'allow']]);
  for (const rule of [...first, ...others.flat().filter(restricts)]) {
    actions.delete(rule.pattern);
    actions.set(rule.pattern, restricts(rule) ? 'deny' : 'allow');
  }
  return Object.fromEntries(actions);
}

/** The same limits for the hub's plugin, which sees real paths where the rules see only names. */
export function guardPolicy(task: Task, ownDirectory: string, toolOutput: string, userRules: Rule[][]): GuardPolicy {
  return {
    cwd: task.cwd,
    standIn: ownDirectory,
    readable: task.confineReads ? [...task.roots, toolOutput] : undefined,
    writable: task.write ? [task.cwd, task.scratchDir] : [],
    protected: task.protectedPaths,
    concealed: task.concealed,
    shell: mayHaveShell(task),
    confinedShell: confinedShell(task),
    userRules,
    project: rulesProject(task),
    exempt: [task.scratchDir, toolOutput],
  };
}
