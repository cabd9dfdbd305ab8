import { isDeepStrictEqual } from 'node:util';
import { redactDeep, redactionWarnings, type Redact } from '../../policy/redact.js';
import type { ReviewerStep } from './types.js';

export interface CheckedReviewer {
  /** Not redacted. */
  step: ReviewerStep;
  /** Also knows the secrets in the files that this reviewer cited. */
  redact: Redact;
}

/** Journals each reviewer as it ends. One can repeat a secret from a file that only another cites, so all are redacted together. */
export class EndedReviewers {
  readonly #saveStep: (step: ReviewerStep) => void;
  readonly #ended: (CheckedReviewer & { place: number; saved?: ReviewerStep })[] = [];

  readonly redact: Redact = (text) => this.#ended.reduce((redacted, { redact }) => redact(redacted), text);

  constructor(saveStep: (step: ReviewerStep) => void) {
    this.#saveStep = saveStep;
  }

  /** Redacted, in the order of the members. */
  get steps(): ReviewerStep[] {
    return this.#ended.toSorted((a, b) => a.place - b.place).flatMap(({ saved }) => saved ?? []);
  }

  add(place: number, reviewer: CheckedReviewer): void {
    this.#ended.push({ ...reviewer, place });
    for (const each of this.#ended) {
      const step = redactStep(this.redact, each.step);
      if (!isDeepStrictEqual(step, each.saved)) this.#saveStep(step);
      each.saved = step;
    }
  }
}

/** Redacts field by field. The names of files that git knows stay, whatever they look like. */
function redactStep(redact: Redact, { answers, ...raw }: ReviewerStep): ReviewerStep {
  const step = redactDeep(redact, raw);
  for (const [index, { file, citation }] of raw.findings.entries()) {
    const finding = step.findings[index];
    if (finding && citation !== 'not_found') finding.file = file;
  }
  return {
    ...step,
    answers: redactDeep(redact, answers),
    warnings: [...new Set([...step.warnings, ...redactionWarnings(raw, step)])],
  };
}
