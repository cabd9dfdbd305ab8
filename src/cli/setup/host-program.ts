import { homedir } from 'node:os';
import { delimiter, join } from 'node:path';
import type { Cli } from '../../agents/agent.js';
import { WITHOUT_LOGIN } from '../../agents/claude/stored-login.js';
import { guardedProbe } from '../../agents/login-guard.js';
import { resolveExecutable } from '../../agents/resolve.js';
import { HubError } from '../../common/errors.js';
import { ancestors } from '../../common/paths.js';
import { oneLine } from '../../common/text.js';
import type { Env } from '../../config/setting.js';
import type { Hub } from '../../hub/hub.js';
import { installedAgents } from '../../hub/installed.js';
import { pathFolders, pathVariable } from '../../process/find-program.js';
import { commandLine } from './command-line.js';
import type { SetupContext, Step } from './host.js';

const TIMEOUT_MS = 120_000;
const MAX_MESSAGE_CHARS = 600;

/** npx and npm scripts put the current project's programs first on PATH, and that project is untrusted. */
export function withoutProjectPrograms(env: Env): Env {
  const projects = ancestors(process.cwd()).map((folder) => join(folder, 'node_modules', '.bin'));
  const folders = pathFolders(env).filter((folder) => !projects.includes(folder));
  return { ...env, [pathVariable(env)]: folders.join(delimiter) };
}

export function installedHosts(hub: Hub): string[] {
  return installedAgents({ ...hub, env: withoutProjectPrograms(hub.env) });
}

/** Runs a host's own command in the home folder, away from any project's config, and gives its output. */
export async function runHost(name: string, args: string[], context: SetupContext, input?: string): Promise<string> {
  const { hub, signal } = context;
  const agent = hub.agents.require(name);
  const env = { ...withoutProjectPrograms(hub.env), ...(name === 'claude' && WITHOUT_LOGIN) };
  const executable = resolveExecutable(agent, env);
  const cli: Cli = { agent, executable, env, stateDir: hub.settings.stateDir, signal, warn: hub.log };
  const login = (await agent.load()).driver.describeLogin?.(args, cli);
  const line = { command: executable.command, args: [...executable.args, ...args], cwd: homedir(), env };
  const { exitCode, stdout, stderr } = await guardedProbe(cli, login, line, { signal, input, timeoutMs: TIMEOUT_MS });
  if (exitCode === 0) return stdout;
  const said = oneLine(hub.redact(`${stderr} ${stdout}`), MAX_MESSAGE_CHARS);
  throw new HubError('setup_failed', `\`${commandLine(name, args)}\` failed: ${said}`);
}

export function hostCommand(name: string, args: string[], context: SetupContext): Step {
  return { description: `Run ${commandLine(name, args)}`, run: () => runHost(name, args, context) };
}
