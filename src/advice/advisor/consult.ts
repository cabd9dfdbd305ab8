import { messageOf } from '../../common/errors.js';
import { clip } from '../../common/text.js';
import { ADVISOR_SETTINGS } from '../../config/advisor-settings.js';
import { redactDeep, redactionWarnings, SENT_REDACTION_WARNING } from '../../policy/redact.js';
import { defaultTargets, noAgents, type AskContext } from '../../providers/ask.js';
import type { Question } from '../../providers/types.js';
import { assertWithinCaps } from '../../records/spend/caps.js';
import { readableDirectory } from '../directory.js';
import { advisorSetup, requireValid } from '../setup.js';
import { findTranscript, type TranscriptRequest } from '../transcript/find-transcript.js';
import { TICKET_ARGUMENT } from '../transcript/ticket.js';
import { ADVICE_SCHEMA } from './advice.js';
import { askAdvisor, type AdvisorReply } from './ask-advisor.js';
import { writeBriefing, type Briefing, type Facts } from './briefing.js';
import { fitAdvisorResult } from './fit.js';
import { systemPrompt, type Kind, type Style } from './prompts.js';
import { callsLeft, countCall, extend, MAX_KEPT_CONSULTS, newSession, type Session } from './session.js';
import { storeOf } from './store.js';

const DEFAULT_HISTORY = 4;
const KEPT_QUESTION_CHARS = 1000;

export interface ConsultRequest extends Facts {
  session_id: string;
  kind: Kind;
  goal?: string;
  constraints?: string | string[];
  files_touched?: string | string[];
  style?: Style;
  include_history?: boolean;
  max_history_messages?: number;
  cwd?: string;
  [TICKET_ARGUMENT]?: unknown;
}

export interface ConsultResult extends AdvisorReply {
  ok: boolean;
  callsLeft: number;
  transcript: { used: boolean; turns?: number; reason?: string };
  /** The sections that were shortened or left out to fit the context budget. */
  contextCut?: string[];
}

export async function consult(
  request: ConsultRequest,
  context: AskContext & Pick<TranscriptRequest, 'transport'>,
): Promise<ConsultResult> {
  const { hub, transport } = context;
  const { settings, target = defaultTargets(context, ADVISOR_SETTINGS.provider.name)[0] } = requireValid(
    advisorSetup(hub.env),
  );
  if (target.kind === 'agent' && !context.agentsAllowed) throw noAgents();
  // Before the call is counted against the session.
  assertWithinCaps(hub);
  const { cwd, warnings } = readableDirectory(hub, [target], request.cwd);
  const { session_id: id, kind, style = settings.style, [TICKET_ARGUMENT]: ticket } = request;
  const facts = redactDeep(hub.redact, request);
  warnings.push(...redactionWarnings(request, facts, SENT_REDACTION_WARNING));
  const store = storeOf(hub, settings);

  return store.exclusive(id, context, async () => {
    const session = remember(countCall(store.read(id) ?? newSession(), settings), facts);
    store.write(id, session);

    const { transcript, reason } = await findTranscript(hub, { shared: settings.shareTranscript, transport, ticket });
    const history = recentConsults(session, request);
    const briefing = writeBriefing({ facts, session, history, transcript }, settings.maxContextChars, (turn) => {
      const shown = hub.redact(turn);
      warnings.push(...redactionWarnings(turn, shown, SENT_REDACTION_WARNING));
      return shown;
    });
    const question: Question = {
      system: systemPrompt(kind, style),
      messages: [{ role: 'user', content: briefing.text }],
      schema: ADVICE_SCHEMA,
      maxTokens: settings.maxTokens,
      timeoutMs: settings.timeoutMs,
      cwd,
      limitNames: { maxTokens: ADVISOR_SETTINGS.maxTokens.name, timeoutMs: ADVISOR_SETTINGS.timeoutMs.name },
    };
    const rawOutcome = await askAdvisor(target, question, context);
    const outcome = redactDeep(hub.redact, rawOutcome);
    warnings.push(...redactionWarnings(rawOutcome, outcome));

    const { advice } = outcome;
    try {
      // Read again: a hub that was suspended for long has lost its lock, and must not undo another's count.
      const current = store.read(id) ?? session;
      const entry = advice && {
        at: new Date().toISOString(),
        kind,
        question: clip(facts.question, KEPT_QUESTION_CHARS),
        advice,
      };
      if (entry) store.write(id, { ...current, consults: [...current.consults, entry].slice(-MAX_KEPT_CONSULTS) });
    } catch (error) {
      warnings.push(hub.redact(`This advice is missing from the session's history. ${messageOf(error)}`));
    }
    return fitAdvisorResult(hub, {
      ok: advice !== undefined,
      ...outcome,
      callsLeft: callsLeft(session, settings),
      ...whatWasSent(briefing, reason && hub.redact(reason)),
      warnings: [...new Set([...warnings, ...cutWarning(briefing), ...outcome.warnings])],
    });
  });
}

function remember(session: Session, { goal, constraints, files_touched }: ConsultRequest): Session {
  return {
    ...session,
    goal: goal?.trim() ? goal : session.goal,
    constraints: extend(session.constraints, constraints),
    filesTouched: extend(session.filesTouched, files_touched),
  };
}

function recentConsults({ consults }: Session, request: ConsultRequest): Session['consults'] {
  const count = request.include_history === false ? 0 : (request.max_history_messages ?? DEFAULT_HISTORY);
  return count === 0 ? [] : consults.slice(-count);
}

function whatWasSent(
  { cut, transcriptTurns: turns }: Briefing,
  reason = 'The context budget left no room for it.',
): Pick<ConsultResult, 'transcript' | 'contextCut'> {
  return {
    transcript: turns > 0 ? { used: true, turns } : { used: false, reason },
    ...(cut.length > 0 && { contextCut: cut }),
  };
}

function cutWarning({ cut }: Briefing): string[] {
  return cut.length > 0 ? [`Cut to fit ${ADVISOR_SETTINGS.maxContextChars.name}: ${cut.join(', ')}.`] : [];
}
