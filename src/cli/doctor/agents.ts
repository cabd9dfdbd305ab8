import type { Agent, Cli } from '../../agents/agent.js';
import { openCli } from '../../agents/open-cli.js';
import { findSandboxAround } from '../../agents/outer-sandbox.js';
import { oneLine } from '../../common/text.js';
import { unquote } from '../../config/setting.js';
import type { Hub } from '../../hub/hub.js';
import { installedAgents } from '../../hub/installed.js';
import { findProgram, pathFolders } from '../../process/find-program.js';
import { findSandbox } from '../../process/sandbox/choose.js';
import { inspectAgent, type AgentStatus } from '../../runs/health.js';
import { fail, ok, routine, warn, type Check } from './check.js';
import { checkDeclaredAgent } from './declared-agent.js';
import { checkAsRun } from './rehearsal.js';

export async function checkAgents(hub: Hub, signal: AbortSignal): Promise<Check[]> {
  const statuses = await Promise.all(hub.agents.all.map((agent) => inspectAgent(hub, agent, signal)));
  const checks = (await Promise.all(statuses.map((status) => checkAgent(hub, status, signal)))).flat();
  const usable = statuses.filter(({ problem }) => !problem).map(({ agent }) => agent);
  if (usable.length > 0) return [...checks, ...checkBilling(hub, usable)];
  const ways = hub.agents.all.filter(({ declared }) => !declared).map(({ install }) => `\`${install}\``);
  return [
    ...checks,
    fail('agents', 'No CLI is usable.', `Repair one of those above, or install one: ${ways.join(', ')}.`),
  ];
}

async function checkAgent(hub: Hub, status: AgentStatus, signal: AbortSignal): Promise<Check[]> {
  const { agent, executable = '', version = '', problem } = status;
  if (problem) {
    // Nobody needs all of the CLIs, but one that a setting names is meant to be there.
    const merelyAbsent = agent.program === undefined && !installedAgents(hub).includes(agent.name);
    if (!merelyAbsent) return [fail(agent.name, problem.message, problem.hint)];
    return [{ ...ok(agent.name, 'Not installed.'), absent: true }];
  }
  const cli = openCli(agent, hub, signal);
  if (agent.declared) return checkDeclaredAgent(hub, cli);
  return [
    ok(agent.name, `${oneLine(version, 60)} at ${executable}`),
    ...(await checkAsRun(hub, cli)),
    await checkLayers(hub, cli),
    ...checkPrograms(cli),
  ];
}

/** Never a failure: the check of the sandbox itself says when a missing one stops runs. */
async function checkLayers({ settings, env }: Hub, cli: Cli): Promise<Check> {
  const name = `${cli.agent.name} layers`;
  const { hasOwnSandbox } = (await cli.agent.load()).driver;
  const choice = await (hasOwnSandbox ? findSandboxAround(cli, settings.sandbox) : findSandbox(settings.sandbox, env));
  const own = hasOwnSandbox ? 'its own sandbox' : 'its own rules';
  if (choice.sandbox) return routine(name, `The hub's sandbox (${choice.sandbox.name}), and ${own} inside it.`);
  return ok(name, `Only ${own}, because ${oneLine(choice.reason, 200).replace(/\.$/, '')}.`);
}

function checkPrograms({ agent, env }: Cli): Check[] {
  return (agent.programs ?? []).map(({ name, without, fix }) => {
    const path = findProgram(name, pathFolders(env));
    const title = `${agent.name} ${name}`;
    return path ? routine(title, path) : warn(title, `${name} is not on PATH, so ${without}.`, fix);
  });
}

function checkBilling({ env }: Hub, agents: Agent[]): Check[] {
  return [...new Set(agents.flatMap(({ apiKeys }) => apiKeys))]
    .filter((key) => unquote(env[key]))
    .map((key) => {
      const titles = agents.filter(({ apiKeys }) => apiKeys.includes(key)).map(({ title }) => title);
      return warn(
        'billing',
        `${key} is set, so ${titles.join(' and ')} may bill that key in place of a subscription.`,
        'If you meant to use a subscription, unset it where the hub starts. The advice tools can use ADVISOR_API_KEY and DELEGATE_API_KEY, which no CLI sees.',
      );
    });
}
