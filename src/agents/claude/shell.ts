import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { asArray, asObject, type JsonObject } from '../../common/json.js';
import type { Env } from '../../config/setting.js';
import { nestedUserId } from '../../process/sandbox/bubblewrap.js';
import type { Cli, Launch, Task } from '../agent.js';
import { readConfig } from '../project.js';
import { confinedShellVariables } from '../shell-startup.js';
import { confinedShell, mayHaveShell, type ShellPlan } from '../shell.js';
import { addedVariables, signInLayers } from './access.js';
import { managedFiles } from './managed-settings.js';
import { deniedPathTest, readRestrictions, type Restrictions } from './restrictions.js';

/** Claude Code sets this for its commands. */
const COMMAND_MARKER = 'CLAUDECODE';
const SHELL_VARIABLES = ['CLAUDE_CODE_SHELL', 'BASH_ENV', 'ZDOTDIR'];

/** The task's shell, unless Claude Code's settings rule it out. */
export function allowedShell(task: Task, restrictions: Restrictions): ShellPlan | undefined {
  if (!mayHaveShell(task)) return task.shell;
  if (!restrictions.allowsShell) {
    const reason = 'its settings ask for its own sandbox around commands, which the hub does not start';
    return { kind: 'none', reason, fix: 'Turn sandbox.enabled off there to give it one.' };
  }
  const managed = managedFiles().map(readConfig);
  const rules = [restrictions.settings, ...managed]
    .map(({ permissions }) => asObject(permissions))
    .flatMap(({ deny, ask }) => [deny, ask].flatMap(asArray));
  if (rules.some((rule) => rule === 'Bash' || rule === 'Bash(*)')) {
    const reason = 'a deny or ask rule in its settings covers all of Bash';
    return { kind: 'none', reason, fix: 'Remove that rule to give it one.' };
  }
  // Managed settings beat the hub's.
  const imposed = SHELL_VARIABLES.find((name) => name in addedVariables(managed));
  if (imposed === undefined || confinedShell(task) === undefined) return task.shell;
  const fix = 'Ask whoever manages Claude Code, or set AGENT_ALLOW_NETWORK=true for a shell with the network.';
  return {
    kind: 'none',
    reason: `your organisation's settings set ${imposed}, which the hub needs to confine one`,
    fix,
  };
}

/** For Claude Code's environment and for its settings, where they beat the user's own and a wrapper's. */
export function shellVariables(program: string, cli: Cli, user: JsonObject): Env {
  const byHand = { ...cli.env, ...addedVariables(signInLayers(cli, user)) };
  return { ...confinedShellVariables(program, COMMAND_MARKER, byHand), CLAUDE_CODE_SHELL: program };
}

/** A host that is Claude Code hands the marker down, and a sign-in helper would then be taken for a command. */
export const WITHOUT_MARKER: Env = { [COMMAND_MARKER]: undefined };

/** Each command leaves its last directory in Claude Code's temporary folder, so the two must share that. */
export function shellAccess(task: Task, configDir: string): Launch['shellAccess'] {
  const { scratchDir, cwd, origin = cwd } = task;
  // With an origin, the restrictions also list what the organisation denies.
  const { settings } = readRestrictions({ ...task, origin }, configDir);
  const [outputs, sockets] = [join(scratchDir, `claude-${nestedUserId()}`), join(scratchDir, 'cc-socks')];
  for (const folder of [outputs, sockets]) mkdirSync(folder, { recursive: true, mode: 0o700 });
  const [deniesRead, deniesEdit] = [deniedPathTest(settings, 'Read'), deniedPathTest(settings, 'Edit')];
  return {
    limitOf: (path) => (deniesRead(path) ? 'hidden' : deniesEdit(path) ? 'read' : 'write'),
    // Claude Code would write through a link that a command put among its outputs.
    readOnly: [outputs],
    unseen: [sockets],
  };
}
