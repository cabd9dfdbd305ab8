import { messageOf } from '../../common/errors.js';
import { ADVISOR_SETTINGS } from '../../config/advisor-settings.js';
import { installedAgents } from '../../hub/installed.js';
import { redactDeep } from '../../policy/redact.js';
import { defaultTargets, noAgents, type AskContext } from '../../providers/ask.js';
import type { Target } from '../../providers/types.js';
import { advisorSetup } from '../setup.js';

/** Answers `advisor_health`. It calls no model. */
export function advisorHealth(context: AskContext): object {
  const { settings, ...setup } = advisorSetup(context.hub.env);
  const problems = setup.problems.map(({ message }) => message);
  let { target } = setup;
  try {
    if (problems.length === 0) target ??= defaultTargets(context, ADVISOR_SETTINGS.provider.name)[0];
    if (target?.kind === 'agent' && !context.agentsAllowed) throw noAgents();
    if (target?.kind === 'agent' && !installedAgents(context.hub).includes(target.provider)) {
      problems.push(`${target.provider} is not installed.`);
    }
  } catch (error) {
    problems.push(messageOf(error));
  }
  const { provider, model, baseUrl, apiKey, maxTokens, dataDir, ...plain } = settings;
  return redactDeep(context.hub.redact, {
    ok: problems.length === 0,
    ...(target && describe(target)),
    maxOutputTokens: maxTokens,
    ...plain,
    ...(settings.store === 'file' && { dataDir }),
    problems,
  });
}

function describe(target: Target): object {
  const { provider, model } = target;
  if (target.kind === 'agent') return { provider, model };
  // A gateway's query string can hold a key.
  const baseUrl = target.baseUrl.replace(/\?.*/, '');
  return {
    provider,
    model,
    baseUrl,
    hasApiKey: Boolean(target.apiKey),
    ...(!target.apiKey && { ifKeyNeeded: target.keyHint }),
  };
}
