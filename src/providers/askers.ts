// Asking for advice with stand-ins, by the same rule as a run.
import type { FallbackFrom } from '../records/schemas.js';
import { fillSeat } from '../runs/fallback/fill-seat.js';
import { seatAlone, seatMembers, type Seat } from '../runs/fallback/seats.js';
import type { Member } from '../runs/members.js';
import { ask, type AskContext } from './ask.js';
import { payerOfApi } from './targets.js';
import type { Answer, Question, Target } from './types.js';

export interface CreditedAnswer extends Answer {
  /** Who gave it. */
  member: Target;
  fallbackFrom?: FallbackFrom;
}

/** Asks a target, or whoever has taken its place since. */
export type Asker = (question: Question) => Promise<CreditedAnswer>;

export function soleAsker(target: Target, context: AskContext): Asker {
  return askerFor(seatAlone(context.hub, memberFor(target)), target, context);
}

/** Nobody who is among `targets` stands in for another of them. */
export function panelAskers(targets: Target[], context: AskContext): Asker[] {
  const seats = seatMembers(context.hub, targets.map(memberFor));
  return targets.flatMap((target, index) => (seats[index] ? askerFor(seats[index], target, context) : []));
}

function memberFor(target: Target): Member {
  const { provider: agent, model, label } = target;
  return { agent, model, label, payer: target.kind === 'api' ? payerOfApi(target) : undefined };
}

function askerFor(given: Seat, first: Target, context: AskContext): Asker {
  const seat = context.agentsAllowed ? given : { ...given, standIns: [] };
  const targetOf = ({ agent: provider, model, label, fallbackFrom }: Member): Target =>
    fallbackFrom ? { kind: 'agent', provider, model, label } : first;
  return async (question) => {
    const { result, notes } = await fillSeat(context.hub, seat, async (member) => {
      const answer = await ask(targetOf(member), question, context);
      const hasWork = answer.text !== '';
      const remains = hasWork && answer.runId ? `What it had said is in run ${answer.runId}.` : undefined;
      // An API has no run record, so only this result holds the part of an answer that it had sent.
      return { answer, failure: answer.error, hasWork, remains, mustBeKept: hasWork && !answer.runId };
    });
    const { answer } = result;
    const warnings = [...notes.map(context.hub.redact), ...answer.warnings];
    return { ...answer, warnings, member: targetOf(seat.member), fallbackFrom: seat.member.fallbackFrom };
  };
}
