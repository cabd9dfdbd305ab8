import type { Failure } from '../common/errors.js';
import { repeatsCancellation } from '../workflows/repeats-cancellation.js';
import type { Fact } from './page.js';

export function errorLines(failure?: Failure, ofWorkflow?: Failure): string[] {
  return failure && !repeatsCancellation(failure, ofWorkflow) ? [`${failure.code}: ${failure.message}`] : [];
}

export function knownFacts(facts: [string, string | undefined][]): Fact[] {
  return facts.flatMap(([label, value]) => (value ? [[label, value] as const] : []));
}
