import { BaseSequencer, type TestSpecification } from 'vitest/node';

/** The files that take longest, in that order. Vitest knows this only from an earlier run, which CI never has. */
const LONGEST = [
  'matrix/opencode',
  'apply/faults',
  'agents/real-runs',
  'matrix/confinement',
  'matrix/codex',
  'matrix/restrictions',
  'matrix/gemini',
  'matrix/copilot',
  'matrix/codex-restrictions',
  'review/review',
  'matrix/outages',
  'cli/terminal',
  'cli/doctor-prove',
  'cli/setup/plugin',
  'cli/report',
];

/** Starts the long files first, so that no worker is left alone with one at the end. */
export class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const rank = ({ moduleId }: TestSpecification) => {
      const index = LONGEST.findIndex((name) => moduleId.endsWith(`/test/${name}.test.ts`));
      return index < 0 ? LONGEST.length : index;
    };
    return (await super.sort(files)).sort((a, b) => rank(a) - rank(b));
  }
}
