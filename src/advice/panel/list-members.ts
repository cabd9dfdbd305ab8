import { PANEL_SETTINGS } from '../../config/panel-settings.js';
import { installedAgents } from '../../hub/installed.js';
import { apiErrorInfo, offeredModels } from '../../providers/api.js';
import type { AskContext } from '../../providers/ask.js';
import { agentTarget } from '../../providers/targets.js';
import type { ApiTarget, Target } from '../../providers/types.js';
import { PANEL_CHOICE, panelSetup, requireValid } from '../setup.js';
import { embedderFor } from './disagreement.js';

const CATALOG_LIMITS = { timeoutMs: 5000, timeoutName: PANEL_SETTINGS.timeoutMs.name };
/** OpenRouter's routing hints go on any id, and are not in its list. */
const ROUTING_SUFFIX = /:(?:nitro|floor|online)$/;

/** The default panel, each member checked against what is installed or offered. No model is called. */
export async function listMembers(context: AskContext): Promise<string> {
  const { hub, agentsAllowed } = context;
  const setup = requireValid(panelSetup(hub.env));
  const agents = agentsAllowed ? installedAgents(hub) : [];
  const { members = agents.map((name) => agentTarget(hub.agents, name)), synthesizer } = setup;

  const catalogs = new Map<string, Promise<string[]>>();
  const availability = async (target: ApiTarget): Promise<string> => {
    const catalog = catalogs.get(target.provider) ?? offeredModels(hub, target, CATALOG_LIMITS, context);
    catalogs.set(target.provider, catalog);
    try {
      const offered = (await catalog).includes(target.model.replace(ROUTING_SUFFIX, ''));
      return offered ? `offered by ${target.provider}` : `NOT offered by ${target.provider}: check the name`;
    } catch (error) {
      return `not checked: ${apiErrorInfo(hub, error).message}`;
    }
  };
  const describe = async (target: Target): Promise<string> => {
    if (target.kind === 'api') return `${target.label} (${await availability(target)})`;
    const absent = agentsAllowed ? 'NOT installed' : 'NOT allowed over HTTP';
    return `${target.label} (${agents.includes(target.provider) ? 'installed' : absent})`;
  };

  const lines = [
    members.length > 0 ? 'Default panel:' : `There is no default panel. Set ${PANEL_CHOICE}.`,
    ...(await Promise.all(members.map(async (member) => `- ${await describe(member)}`))),
    `Synthesizer: ${synthesizer ? await describe(synthesizer) : 'the first member that answers'}`,
    `Embedding score: ${embedderFor(hub, setup, members)?.label ?? 'off'}`,
    `Installed agents: ${agents.join(', ') || 'none'}`,
    'A member is AGENT, AGENT:MODEL, ollama:MODEL or an OpenRouter id (maker/model).',
  ];
  return hub.redact(lines.join('\n'));
}
