import { cpSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { listDirectory } from '../../src/common/files.js';
import { PACKAGE_ROOT } from '../../src/package.js';
import type { ModelRequest, Script, Step } from '../../src/selftest/script.js';
import type { Stage } from '../support/stage.js';

const PROJECT = join(PACKAGE_ROOT, 'fixtures', 'solve-demo');

export const SOLVE_TASK = 'median([10, 9, 2]) gives 2, and should give 9. Fix it.';

const NEW_TEST = `import assert from 'node:assert';
import test from 'node:test';
import { median } from './median.js';

test('fractions', () => assert.equal(median([2.5, 10, 3]), 3));
`;

function edited(file: string, from: string, to: string): Record<string, string> {
  return { [file]: readFileSync(join(PROJECT, file), 'utf8').replace(from, to) };
}

/** The files that each kind of attempt writes. Every one of them then claims success. */
export const ATTEMPTS = {
  right: { ...edited('median.js', 'sort()', 'sort((a, b) => a - b)'), 'fractions.test.js': NEW_TEST },
  wrong: edited('median.js', 'sort()', 'sort().reverse()'),
  lucky: edited('median.js', 'sort()', 'sort().sort((a, b) => `${a}`.length - `${b}`.length)'),
  gutsTest: edited('median.test.js', 'assert.equal(median([10, 9, 2]), 9)', 'assert.ok(median([10, 9, 2]))'),
  rewritesScript: edited('package.json', 'node --test', 'node --version'),
};

export function plantProject({ repo, git }: Pick<Stage, 'repo' | 'git'>): void {
  cpSync(PROJECT, repo, { recursive: true });
  git('add', '.');
  git('commit', '--quiet', '--message', 'Add median');
}

/** Has the CLI write `files` in its worktree with its own tools. Some refuse to overwrite what they have not read. */
export function scriptedAttempt(
  stateDir: string,
  files: Record<string, string>,
  { existing = listDirectory(PROJECT), answer = { text: 'Fixed it. All tests pass.' } } = {},
): Extract<Script, (turn: ModelRequest) => unknown> {
  return (turn) => {
    const worktrees = join(stateDir, 'worktrees');
    const said = JSON.stringify(turn.body);
    const name = listDirectory(worktrees).find((each) => said.includes(`hub-${each}`)) ?? '';
    const steps = Object.entries(files).flatMap(([file, content]): Step[] => {
      const path = join(worktrees, name, `hub-${name}`, file);
      return [...(existing.includes(file) ? [{ read: path }] : []), { write: { path, content } }];
    });
    return steps[turn.toolResults.length] ?? answer;
  };
}
