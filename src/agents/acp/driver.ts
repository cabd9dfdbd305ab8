import { mkdirSync } from 'node:fs';
import { isAbsolute, join } from 'node:path';
import { HubError } from '../../common/errors.js';
import type { Declaration } from '../../config/declared-agents.js';
import { expandLeadingHome } from '../../config/home-variables.js';
import type { Cli, Driver, Launch, Task } from '../agent.js';
import { withWorktreeBriefing } from '../briefing.js';
import { signInAccess } from '../sign-in/access.js';
import { connect } from './connect.js';
import { hiddenPaths } from './hidden-paths.js';
import { mayRunCommands } from './permissions.js';
import { openState } from './state.js';

const NO_COMMANDS =
  "A declared agent's requests to run commands are refused, so it may have run no tests. AGENT_ALLOW_NETWORK=true grants them; they can then reach the network and read the agent's login.";

interface DeclaredLaunch extends Launch {
  task: Task;
}

/** Drives an agent that speaks ACP. Nothing is known of its own rules, so only the hub's sandbox enforces its mode. */
export function createDriver(declaration: Declaration): Driver {
  return {
    hasOwnSandbox: false,
    needsSandbox: true,
    sessionIdPattern: /^[^\p{Cc}]{1,200}$/u,
    prepare: (task, cli) => Promise.resolve(prepare(declaration, task, cli)),
    connect: (input, launch, run) =>
      connect(input, run, { name: declaration.name, task: (launch as DeclaredLaunch).task, prompt: launch.input }),
    // The handshake checks the protocol's version.
    checkVersion: () => Promise.resolve(),
    deniedReadTest: () => Promise.resolve(() => false),
    loadChecks: () => Promise.reject(new HubError('internal_error', 'A declared agent is checked by its handshake.')),
  };
}

function prepare(declaration: Declaration, task: Task, cli: Cli): DeclaredLaunch {
  const hidden = hiddenPaths(declaration, task);
  const state = openState(declaration, task, cli);
  const signIn = signInAccess(task, cli, { env: cli.env, values: [] });
  const args = declaration.command.slice(1).map(expandLeadingHome);
  // Started in the project, `npx`, `python -m` or Bun would run the project's code. The session names the directory.
  const cwd = join(task.tempDir, 'start');
  mkdirSync(cwd);
  return {
    task,
    args,
    cwd,
    input: task.prompt && promptOf(task),
    scripts: args.filter((arg) => isAbsolute(arg)),
    access: {
      readable: signIn.readable,
      writable: [...state.writable, ...signIn.writable],
      protected: [...state.protected, ...signIn.protected, declaration.file],
      hidden,
      sealsHidden: true,
    },
    warnings: [...state.warnings, ...(task.write && !mayRunCommands(task) ? [NO_COMMANDS] : [])],
    whySilent: 'Some agents retry a rate limit or a spent quota without saying so. Run it by hand to see.',
    leftOut: [
      ...signIn.leftOut,
      `In the sandbox, ${declaration.name} can write only in the folders of agents.${declaration.name}.state, and AGENT_EXTRA_READS names what else it may read.`,
    ],
  };
}

/**
 * The first line keeps a leading slash from being a command. The last one tells the agent what would be refused, since
 * some agents end their turn at the first refusal.
 */
function promptOf(task: Task): string {
  const limits = task.write
    ? `You can change files only in ${task.cwd}${mayRunCommands(task) ? '' : ', and a request to run a command is refused'}.`
    : 'This turn is read-only. Read and search the project with your own tools; a request to change a file or run a command is refused.';
  return `Task:\n${withWorktreeBriefing(task)}\n\n${limits}`;
}
