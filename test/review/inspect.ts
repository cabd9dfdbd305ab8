import { createRedactor } from '../../src/policy/redact.js';
import { budgetDiff } from '../../src/workflows/review/change/budget.js';
import { withChange } from '../../src/workflows/review/change/with-change.js';
import { checkCitations } from '../../src/workflows/review/citations/check.js';
import { reviewedCode } from '../../src/workflows/review/citations/reviewed-code.js';
import type { ReviewRequest } from '../../src/workflows/review/types.js';
import type { Workbench } from '../support/workbench.js';

export type Cite = [file: string, line: number | null, quote: string];

/** The parts of a review that need no agent: the change, its diff, and the check of some citations. */
export function inspect(bench: Workbench, request: Partial<ReviewRequest> = {}, cites: Cite[] = []) {
  const redact = createRedactor({});
  const cwd = request.cwd ?? bench.repo;
  const runEnds = () => Promise.reject(new Error('A run needs a hub.'));
  return withChange({ ...request, cwd }, { env: bench.env, allowedRoots: [cwd], runEnds }, async (change) => {
    const words = { member: 'codex', title: 'T', detail: '', severity: 'low' } as const;
    const claims = cites.map(([file, line, quote]) => ({ file, line, quote, ...words }));
    const { findings: checked } = await checkCitations(claims, reviewedCode(change, redact));
    const budgeted = await budgetDiff(change, redact);
    return {
      names: change.files.map(({ name }) => name),
      undecided: change.undecided,
      unreadable: change.unreadable,
      description: change.description,
      ...budgeted,
      warnings: [...change.warnings, ...budgeted.warnings],
      project: change.project,
      checked,
      places: checked.map(
        ({ citation, file, line, deleted }) => `${citation} ${file}:${line}${deleted ? ' deleted' : ''}`,
      ),
    };
  });
}

export function commitAll(bench: Workbench, message = 'Change') {
  bench.git('add', '--all');
  bench.git('commit', '--quiet', '--message', message);
}
