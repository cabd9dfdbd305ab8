// The tools that read, change and reset an advisor's session. None calls a model.
import type { AdvisorSettings } from '../../config/advisor-settings.js';
import { redactDeep, redactionWarnings } from '../../policy/redact.js';
import type { AskContext } from '../../providers/ask.js';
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

function notesOf(session: Session, settings: AdvisorSettings): object {
  const { version, callTimes, consults, goal = null, ...notes } = session;
  return { goal, ...notes, callsLeft: callsLeft(session, settings) };
}
