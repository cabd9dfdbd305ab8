import { join, parse, relative } from 'node:path';
import type { JsonObject } from '../../common/json.js';
import { toPosix } from '../../common/paths.js';
import { locateRepository } from '../../git/locate.js';
import type { Task } from '../agent.js';
import type { GuardPolicy } from './guard-policy.js';

function hasShell({ write, sandboxed, allowNetwork }: Task): boolean {
  return write && sandboxed && allowNetwork;
}

/** OpenCode's own rules. The last match wins, and nothing is left at "ask", which nobody would answer. */
export function permissionRules(task: Task, launchDirectory: string): JsonObject {
  // Edit patterns are relative to the git root around the launch directory; external_directory takes absolute ones.
  const base = locateRepository(launchDirectory)?.root ?? parse(launchDirectory).root;
  const allow = (patterns: string[]): JsonObject => ({
    '*': 'deny',
    ...Object.fromEntries(patterns.map((pattern) => [toPosix(pattern), 'allow'])),
  });
  const editable = allow([task.cwd, task.scratchDir].map((folder) => join(relative(base, folder), '*')));
  return {
    '*': 'deny',
    read: { '*': 'allow', '*.env': 'deny', '*.env.*': 'deny', '*.env.example': 'allow' },
    grep: 'allow',
    glob: 'allow',
    external_directory: task.confineReads ? allow(task.roots.map((root) => join(root, '*'))) : 'allow',
    ...(task.write && { edit: { ...editable, '.git/*': 'deny', '*/.git/*': 'deny' } }),
    ...(hasShell(task) && { bash: 'allow' }),
  };
}

/** The same limits for the hub's plugin, which sees real paths where the rules see only names. */
export function guardPolicy(task: Task, ownDirectory: string, toolOutput: string): GuardPolicy {
  return {
    cwd: task.cwd,
    standIn: ownDirectory,
    readable: task.confineReads ? [...task.roots, toolOutput] : undefined,
    writable: task.write ? [task.cwd, task.scratchDir] : [],
    shell: hasShell(task),
  };
}
