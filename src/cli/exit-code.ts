import type { Outcome } from '../workflows/registry.js';
import { USAGE_EXIT_CODE, VERDICT_EXIT_CODE } from './command.js';

export function exitCodeOf(outcome: Outcome): number {
  if (outcome.failure?.code === 'invalid_argument') return USAGE_EXIT_CODE;
  if (outcome.kind === 'solve' && outcome.status === 'succeeded') return outcome.recommended ? 0 : VERDICT_EXIT_CODE;
  const members = outcome.kind === 'run' ? [] : (outcome.members ?? []);
  return [outcome, ...members.map(({ run }) => run)].every(({ status }) => status === 'succeeded') ? 0 : 1;
}
