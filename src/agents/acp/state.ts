import { existsSync, lstatSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { HubError, messageOf } from '../../common/errors.js';
import { makePrivateDirectory } from '../../common/files.js';
import { ancestors, isInside, realPath, realPathOrGiven } from '../../common/paths.js';
import type { Declaration } from '../../config/declared-agents.js';
import { expandLeadingHome } from '../../config/home-variables.js';
import { isInsideAny } from '../../policy/allowlist.js';
import { emptyConfigText } from '../../process/sandbox/access.js';
import type { Cli, Task } from '../agent.js';
import { signInLimits } from '../sign-in/limits.js';

interface State {
  writable: string[];
  protected: string[];
  warnings: string[];
}

/** The agent's own folders and the config in them. What is missing is made, since only what exists can be mounted. */
export function openState({ name, file, line, state, protect }: Declaration, task: Task, cli: Cli): State {
  const refusal = (key: string, reason: string, hint: string): HubError =>
    new HubError('invalid_setting', `${file}, line ${line}: agents.${name}.${key} ${reason}.`, hint);
  const make = (key: string, path: string, create: (path: string) => void): void => {
    try {
      if (!existsSync(path)) create(path);
    } catch (error) {
      // Another run may have made it just now.
      if (!existsSync(path)) throw refusal(key, `names ${path}, which cannot be made: ${messageOf(error)}`, 'Make it.');
    }
  };

  const limits = signInLimits(task, cli);
  const writable = state.map((path) => resolve(expandLeadingHome(path)));
  for (const folder of writable) {
    const real = realPathOnceMade(folder);
    if (limits.isTooWide(real) || limits.isInProject(real) || isInside(realPathOnceMade(cli.stateDir), real)) {
      const reason = `names ${folder}, which would let it write in the project or in other programs' files`;
      throw refusal('state', reason, `Name only the agent's own folders, such as ~/.${name}, and restart the hub.`);
    }
    make('state', folder, makePrivateDirectory);
  }

  const warnings: string[] = [];
  const protectedPaths = protect.map((typed) => {
    const path = resolve(expandLeadingHome(typed));
    if (!isInsideAny(writable.map(realPathOnceMade), realPathOnceMade(dirname(path)))) return path;
    if (lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink())
      warnings.push(`${path} is a link. ${name} could not change what it leads to, but could replace the link.`);
    else if (/[\\/]$/.test(typed)) make('protect', path, makePrivateDirectory);
    else if (basename(path).includes('.')) make('protect', path, makeEmptyConfig);
    else if (!existsSync(path))
      warnings.push(`${path} does not exist, so ${name} could create it. Make it, or end it with / if it is a folder.`);
    return path;
  });
  return { writable, protected: protectedPaths, warnings };
}

function makeEmptyConfig(file: string): void {
  makePrivateDirectory(dirname(file));
  writeFileSync(file, emptyConfigText(file), { flag: 'wx', mode: 0o600 });
}

function realPathOnceMade(path: string): string {
  const existing = ancestors(path).find((each) => realPath(each) !== undefined) ?? path;
  return join(realPathOrGiven(existing), relative(existing, path));
}
