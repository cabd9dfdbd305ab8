// Copilot CLI starts /bin/bash for each command, and no setting names another shell. So the start-up file that bash
// reads first hands the command over to the confined shell.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { asObject, type JsonObject } from '../../common/json.js';
import { shellQuote } from '../../common/shell-quote.js';
import type { Env } from '../../config/setting.js';
import type { Task } from '../agent.js';
import { writeShellStartup } from '../shell-startup.js';
import { confinedShell, OWN_SANDBOX_WANTED, type ShellPlan } from '../shell.js';
import { homePath } from './home.js';
import { wantsOwnSandbox } from './settings.js';

/** Bash may skip its start-up file in POSIX mode, or as a top-level shell. These values rule both out. */
const STARTUP_VARIABLES = { POSIXLY_CORRECT: undefined, POSIX_PEDANTIC: undefined, SHELLOPTS: undefined, SHLVL: '2' };

/** The task's shell, unless Copilot CLI's settings rule it out. */
export function allowedShell({ shell }: Task, user: JsonObject): ShellPlan | undefined {
  return shell?.kind === 'shared' && wantsOwnSandbox(user) ? OWN_SANDBOX_WANTED : shell;
}

/** Writes the start-up file for a run with a confined shell, and gives the variables that have bash read it. */
export function shellVariables(task: Task, env: Env): Env {
  const program = confinedShell(task);
  if (program === undefined) return {};
  // A script, such as a wrapper or a sign-in helper, has no BASH_EXECUTION_STRING.
  const startupScript = `if [ -n "\${BASH_EXECUTION_STRING+set}" ]; then
  : >${shellQuote(confinementMarker(task))}
  exec ${shellQuote(program)} -c "$BASH_EXECUTION_STRING"
  exit 126
fi`;
  return { ...writeShellStartup(`${program}.startup`, startupScript, env), ...STARTUP_VARIABLES };
}

/** Whether this event is the end of a command that bash ran by itself. */
export function ranUnconfined(task: Task, { data }: JsonObject): boolean {
  const hasRun = asObject(data).shellExecution !== undefined;
  return hasRun && confinedShell(task) !== undefined && !existsSync(confinementMarker(task));
}

/** The start-up file creates this file before it hands a command to the confined shell. */
function confinementMarker(task: Task): string {
  return join(homePath(task), 'shell-confined');
}
