import type { Agent } from '../agents/agent.js';
import { cliVersion } from '../agents/cli.js';
import { openCli } from '../agents/open-cli.js';
import { toErrorInfo, type ErrorInfo } from '../common/errors.js';
import type { JsonObject } from '../common/json.js';
import type { Hub } from '../hub/hub.js';
import { VERSION } from '../package.js';
import { redactDeep } from '../policy/redact.js';
import { findSystemProgram } from '../process/find-program.js';
import { findSandbox } from '../process/sandbox/choose.js';
import { dailyCaps } from '../records/spend/caps.js';
import { spentQuotas } from '../records/spend/quotas.js';
import { defaultMembers, memberProblems } from './choose-members.js';

export interface AgentStatus {
  agent: Agent;
  /** The launch command, if the CLI was found. */
  executable?: string;
  version?: string;
  /** Why it is missing, does not start or is too old. */
  problem?: ErrorInfo;
}

export async function inspectAgent(hub: Hub, agent: Agent, signal?: AbortSignal): Promise<AgentStatus> {
  const status: AgentStatus = { agent };
  try {
    const cli = openCli(agent, hub, signal);
    status.executable = [cli.executable.command, ...cli.executable.args].join(' ');
    status.version = await cliVersion(cli);
    await (await agent.load()).driver.checkVersion(cli);
  } catch (error) {
    status.problem = toErrorInfo(error);
  }
  return status;
}

/** Answers `agent_health`. It calls no model. */
export async function health(hub: Hub, signal: AbortSignal): Promise<JsonObject> {
  const { settings } = hub;
  const [choice, ...agents] = await Promise.all([
    findSandbox(settings.sandbox, hub.env),
    ...hub.agents.all.map((agent) => inspectAgent(hub, agent, signal)),
  ]);
  const perAgent = agents.flatMap(({ agent, version }): [string, unknown][] => [
    [`${agent.name}Installed`, version !== undefined],
    [`${agent.name}Version`, version ?? null],
  ]);
  const unusable = agents.flatMap(({ executable, problem }) =>
    executable && problem ? `${problem.message} ${problem.hint}` : [],
  );
  const problems = [...hub.problems, ...memberProblems(hub, 'defaultAgents'), ...memberProblems(hub, 'fallback')];

  return redactDeep(hub.redact, {
    hubVersion: VERSION,
    nodeVersion: process.version,
    platform: process.platform,
    gitAvailable: findSystemProgram('git', hub.env) !== undefined,
    ...Object.fromEntries(perAgent),
    executables: Object.fromEntries(
      agents.map(({ agent, executable }) => [agent.name, executable ?? `${agent.name} (not found)`]),
    ),
    sandbox: choice.sandbox ? choice.sandbox.name : `none: ${choice.reason}`,
    allowedRoots: settings.allowedRoots,
    writeAllowed: settings.allowWrite,
    activeTasks: hub.slots.active,
    maxConcurrency: settings.maxConcurrency,
    defaultAgents: defaultMembers(hub),
    fallback: settings.fallback,
    spentQuotas: spentQuotas(hub),
    dailyCaps: dailyCaps(hub),
    warnings: [...problems.map(({ message }) => message), ...unusable],
  });
}
