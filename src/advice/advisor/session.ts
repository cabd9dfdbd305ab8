import * as z from 'zod';
import { HubError } from '../../common/errors.js';
import { ADVISOR_SETTINGS, type AdvisorSettings } from '../../config/advisor-settings.js';
import type { CallContext } from '../../hub/hub.js';
import { Advice } from './advice.js';

const MINUTE_MS = 60_000;
const MAX_LIST_ITEMS = 200;
export const MAX_KEPT_CONSULTS = 20;

/** Everything in a session is redacted. */
export const Session = z.object({
  version: z.literal(1),
  goal: z.string().optional(),
  constraints: z.array(z.string()),
  decisions: z.array(z.string()),
  openQuestions: z.array(z.string()),
  filesTouched: z.array(z.string()),
  callCount: z.number(),
  /** When the calls of the last minute began, in epoch milliseconds. */
  callTimes: z.array(z.number()),
  consults: z.array(z.object({ at: z.string(), kind: z.string(), question: z.string(), advice: Advice })),
});

export type Session = z.infer<typeof Session>;

export function newSession(): Session {
  const lists = { constraints: [], decisions: [], openQuestions: [], filesTouched: [], callTimes: [], consults: [] };
  return { version: 1, callCount: 0, ...lists };
}

/** `kept` and then `added`, without repeats or blanks. Past the limit the oldest go. */
export function extend(kept: string[], added: string | string[] = []): string[] {
  const items = [kept, added].flat().map((item) => item.trim());
  return [...new Set(items.filter(Boolean))].slice(-MAX_LIST_ITEMS);
}

export function callsLeft(session: Session, settings: AdvisorSettings): number {
  return Math.max(settings.maxCallsPerSession - session.callCount, 0);
}

/** The session with one more call counted, if both budgets allow it. */
export function countCall(session: Session, settings: AdvisorSettings, now = Date.now()): Session {
  if (callsLeft(session, settings) === 0) {
    throw new HubError(
      'limit_exceeded',
      `This session has used its ${settings.maxCallsPerSession} consults (${ADVISOR_SETTINGS.maxCallsPerSession.name}).`,
      'Act on the advice so far, or ask the user whether to reset the session or raise the limit.',
    );
  }
  const recent = session.callTimes.filter((time) => time <= now && now - time < MINUTE_MS);
  const blocking = recent.at(-settings.maxCallsPerMinute);
  if (blocking !== undefined) {
    throw new HubError(
      'limit_exceeded',
      `This session has used its ${settings.maxCallsPerMinute} consults a minute (${ADVISOR_SETTINGS.maxCallsPerMinute.name}).`,
      `Try again in ${Math.ceil((blocking + MINUTE_MS - now) / 1000)} s.`,
    );
  }
  return { ...session, callCount: session.callCount + 1, callTimes: [...recent, now] };
}

export interface SessionStore {
  read(id: string): Session | undefined;
  write(id: string, session: Session): void;
  /** Whether there was such a session. */
  remove(id: string): boolean;
  /** Runs `section` while no other call is in one for this session. */
  exclusive<Result>(id: string, context: CallContext, section: () => Result | Promise<Result>): Promise<Result>;
}
