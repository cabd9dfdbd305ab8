import { delimiter, dirname, isAbsolute } from 'node:path';
import { HubError } from '../common/errors.js';
import type { AgentSettings } from '../config/agent-settings.js';
import { withHomeExpanded } from '../config/home-variables.js';
import type { Env } from '../config/setting.js';
import { agentEnvironment } from '../policy/environment.js';
import { pathFolders, pathVariable } from '../process/find-program.js';
import { binSetting, type Agent, type Cli } from './agent.js';
import { withManagedPrograms } from './programs-behind.js';
import { resolveExecutable } from './resolve.js';
import { readWrapper } from './wrapped-cli.js';

const MAX_WRAPPERS = 8;

/** Finds an agent's CLI, and works out the environment that it gets. */
export function openCli(
  agent: Agent,
  hub: { env: Env; settings: AgentSettings; log?: Cli['warn'] },
  signal?: AbortSignal,
): Cli {
  const declared = agent.declaration?.env ?? {};
  const passEnv = [...hub.settings.passEnv, ...Object.keys(declared)];
  const given = withHomeExpanded(agentEnvironment({ ...hub.env, ...declared }, passEnv));
  const { executable, env } = locate(agent, given, passEnv);
  requireAbsoluteFolders(agent, env);
  return { agent, executable, env, stateDir: hub.settings.stateDir, signal, warn: hub.log };
}

/** `depth` counts the wrappers that were passed by, which may lead to each other. */
function locate(agent: Agent, given: Env, passEnv: readonly string[], depth = 0): Pick<Cli, 'executable' | 'env'> {
  const executable = resolveExecutable(agent, given);
  const managed = withManagedPrograms(executable, given);
  // With a bare PATH, a wrapper script would not find Node.
  const folders = new Set([...pathFolders(managed), dirname(executable.path), dirname(process.execPath)]);
  const inherited = { ...agentEnvironment(managed, passEnv), [pathVariable(given)]: [...folders].join(delimiter) };
  const { variables, program } = readWrapper(agent, executable, inherited);
  const env = Object.fromEntries(
    Object.entries({ ...inherited, ...variables }).filter(([, value]) => value !== undefined),
  );
  if (program === undefined) return { executable, env };
  if (depth < MAX_WRAPPERS) return locate({ ...agent, program }, env, passEnv, depth + 1);
  throw new HubError(
    'spawn_failed',
    `${executable.path} is a wrapper that leads back to itself.`,
    `Set ${binSetting(agent)} to the program itself.`,
  );
}

/** A CLI would make a relative folder in the project, and take its settings from there. */
function requireAbsoluteFolders({ folderVariables = [], title }: Agent, env: Env): void {
  for (const name of folderVariables) {
    const value = env[name];
    if (!value || isAbsolute(value)) continue;
    const message = `${name} is "${value}", which is not an absolute path, so ${title} would look for it in the project.`;
    throw new HubError('invalid_setting', message, 'Write the path out, or start it with ~/ or $HOME/.');
  }
}
