// The advisor's tools that call no model.
import { messageOf } from '../../common/errors.js';
import { ADVISOR_SETTINGS, type AdvisorSettings } from '../../config/advisor-settings.js';
import { installedAgents } from '../../hub/installed.js';
import { redactDeep, redactionWarnings } from '../../policy/redact.js';
import { defaultTargets, noAgents, type AskContext } from '../../providers/ask.js';
import type { Target } from '../../providers/types.js';
import { advisorSetup, requireValid } from '../setup.js';
import { fitAdvisorResult } from './fit.js';
import { callsLeft, extend, newSession, type Session } from './session.js';
import { storeOf } from './store.js';

const SHOWN_CONSULTS = 5;

export interface SessionUpdate {
  session_id: string;
  goal?: string;
  constraints?: string | string[];
  decisions?: string | string[];
  open_questions?: string | string[];
  /** The lists that are given replace the stored ones, instead of adding to them. */
  replace?: boolean;
}

export function getSession(id: string, { hub }: AskContext): object {
  const { settings } = requireValid(advisorSetup(hub.env));
  const session = storeOf(hub, settings).read(id);
  const recentConsults = session?.consults.slice(-SHOWN_CONSULTS) ?? [];
  const notes = notesOf(session ?? newSession(), settings);
  return fitAdvisorResult(hub, { ok: true, exists: session !== undefined, ...notes, recentConsults });
}

export function updateSession(
  { session_id: id, replace, ...update }: SessionUpdate,
  context: AskContext,
): Promise<object> {
  const { hub } = context;
  const { settings } = requireValid(advisorSetup(hub.env));
  const redacted = redactDeep(hub.redact, update);
  const { goal, constraints, decisions, open_questions } = redacted;
  const warnings = redactionWarnings(update, redacted);
  const merge = (kept: string[], given?: string | string[]): string[] =>
    extend(replace && given !== undefined ? [] : kept, given);
  const store = storeOf(hub, settings);
  return store.exclusive(id, context, () => {
    const before = store.read(id) ?? newSession();
    const session = {
      ...before,
      goal: goal?.trim() ? goal : before.goal,
      constraints: merge(before.constraints, constraints),
      decisions: merge(before.decisions, decisions),
      openQuestions: merge(before.openQuestions, open_questions),
    };
    store.write(id, session);
    return fitAdvisorResult(hub, { ok: true, ...notesOf(session, settings), ...(warnings.length > 0 && { warnings }) });
  });
}

export function resetSession(id: string, context: AskContext): Promise<object> {
  const store = storeOf(context.hub, requireValid(advisorSetup(context.hub.env)).settings);
  return store.exclusive(id, context, () => ({ ok: true, existed: store.remove(id) }));
}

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

function notesOf(session: Session, settings: AdvisorSettings): object {
  const { version, callTimes, consults, goal = null, ...notes } = session;
  return { goal, ...notes, callsLeft: callsLeft(session, settings) };
}
