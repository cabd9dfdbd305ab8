import { mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { shellQuote } from '../../common/shell-quote.js';
import type { Env } from '../../config/setting.js';
import { SHELL_TOOL } from '../../parsers/gemini.js';
import { findSystemProgram, isProgram } from '../../process/find-program.js';
import type { Launch, Task } from '../agent.js';
import { confinedShell, mayHaveShell, OWN_SANDBOX_WANTED, pathFoldersOutside, type ShellPlan } from '../shell.js';
import { policyDenialTest } from './denied-paths.js';
import { valueAt } from './settings.js';
import { usesEncryptedLogin } from './stored-login.js';
import { isRuledOut, type Restrictions } from './tools.js';

/**
 * Gemini CLI wraps each command in a `trap` that lists its jobs in a file, and then reads that file with its own rights.
 * The file lies where no command can reach it, so this passes over that one `trap`.
 */
const SKIP_TRAP = 'trap() { unset -f trap; }; ';

/** The task's shell, unless Gemini CLI's config rules it out or it cannot be confined. Writes what confines it. */
export function prepareShell(task: Task, restrictions: Restrictions, env: Env): ShellPlan | undefined {
  if (!mayHaveShell(task)) return task.shell;
  const none = (reason: string, fix: string): ShellPlan => ({ kind: 'none', reason, fix });
  if (isRuledOut(restrictions, SHELL_TOOL))
    return none(`its settings or policies rule out ${SHELL_TOOL}`, 'Remove that rule to give it one.');
  const program = confinedShell(task);
  if (program === undefined) {
    const asked = restrictions.settings.all.map((source) => valueAt(source, 'tools.sandbox'));
    return asked.some(Boolean) ? OWN_SANDBOX_WANTED : task.shell;
  }
  if (process.getuid?.() === 0 && usesEncryptedLogin(restrictions.settings, env)) {
    const reason = 'for root that takes another user id, under which it cannot decrypt its stored key';
    return none(reason, 'Put GEMINI_API_KEY in ~/.gemini/.env, or run the hub as an ordinary user.');
  }
  if (writeBash(task, program, env)) return task.shell;
  return none('the temporary folder lets no program run', 'Point TMPDIR at one that does to give it one.');
}

/** What a run with a confined shell adds to its launch. */
export function shellLaunch(task: Task, restrictions: Restrictions, env: Env): Pick<Launch, 'env' | 'shellAccess'> {
  if (confinedShell(task) === undefined) return {};
  const testOf = (tool: string): ((path: string) => boolean) => policyDenialTest(task, restrictions, tool);
  const [deniesRead, deniesEdit] = [testOf('read_file'), [testOf('write_file'), testOf('replace')]];
  return {
    env: { PATH: [bashFolder(task), ...pathFoldersOutside(task.cwd, env)].join(delimiter) },
    shellAccess: {
      limitOf: (path) => (deniesRead(path) ? 'hidden' : deniesEdit.some((denies) => denies(path)) ? 'read' : 'write'),
    },
  };
}

function bashFolder({ tempDir }: Task): string {
  return join(tempDir, 'gemini-bin');
}

/**
 * Gemini CLI runs each command as `bash -c`, with the first bash on PATH that can run. A script that starts with
 * `#!/usr/bin/env bash`, such as a wrapper or a sign-in helper, finds the same one, and is given the real bash.
 */
function writeBash(task: Task, program: string, env: Env): boolean {
  const file = join(bashFolder(task), 'bash');
  const script = `#!/bin/sh
case $1 in
  -c) exec ${shellQuote(program)} -c ${shellQuote(SKIP_TRAP)}"$2" ;;
  -*) exec ${shellQuote(program)} "$@" ;;
esac
exec ${shellQuote(findSystemProgram('bash', env) ?? '/bin/bash')} "$@"
`;
  mkdirSync(bashFolder(task));
  writeFileSync(file, script, { mode: 0o700 });
  return isProgram(file);
}
