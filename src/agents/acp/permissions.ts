import { join, resolve } from 'node:path';
import { ancestors, isInside, realPath } from '../../common/paths.js';
import type { ToolCall } from '../../parsers/acp-tools.js';
import { isInsideAny } from '../../policy/allowlist.js';
import type { Task } from '../agent.js';

/** The agent runs a command itself, so the command has the agent's network and login. */
export function mayRunCommands({ write, allowNetwork }: Task): boolean {
  return write && allowNetwork;
}

/** Whether to grant a request. This guards what the sandbox leaves open to the agent: its folders and the network. */
export function isGranted({ kind, paths }: ToolCall, task: Task): boolean {
  const real = paths.map((path) => ancestors(resolve(task.cwd, path)).map(realPath).find(Boolean) ?? path);
  switch (kind) {
    case 'think':
      return true;
    case 'read':
    case 'search':
      return !task.confineReads || (real.length > 0 && real.every((path) => isInsideAny(task.roots, path)));
    case 'edit':
    case 'delete':
    case 'move':
      return task.write && real.every((path) => isInside(task.cwd, path) && !isInside(join(task.cwd, '.git'), path));
    case 'execute':
    case 'fetch':
      return mayRunCommands(task);
    default:
      return false;
  }
}
