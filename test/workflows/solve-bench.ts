// Solves on a project of a few lines, by agents in memory. The copies and the checks are real.
import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { memoryHub, USAGE, type Script } from './memory-agents.js';

/** Null removes a file. */
export type Files = Record<string, string | null>;

export const CHECK = 'node run-tests.js';

/** A test file in which `max(...numbers)` must be `expected`. */
export const testOf = (numbers: number[], expected: number) =>
  `require('node:assert').equal(require('../max.js')(${numbers.join()}), ${expected});\n`;

export const BUGGY = { 'max.js': 'module.exports = (a, b) => a;\n' };
export const RIGHT = { 'max.js': 'module.exports = (a, b) => (a > b ? a : b);\n' };
export const LUCKY = { 'max.js': 'module.exports = (a, b) => (a * a > b * b ? a : b);\n' };
export const NEGATIVES = { 'test/negatives.js': testOf([-5, 1], 1) };
export const FAILING_TEST = { 'test/second.js': testOf([1, 2], 2) };

const PROJECT = {
  ...BUGGY,
  'sum.js': null,
  'run-tests.js': `for (const name of require('node:fs').readdirSync('test').sort()) require('./test/' + name);\n`,
  'test/first.js': testOf([2, 1], 2),
};

export function writeFiles(folder: string, files: Files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    if (content === null) rmSync(path, { force: true });
    else writeFileSync(path, content);
  }
}

let sessions = 0;

/** An agent that writes the next of `turns` each time it is asked, and notes its prompts. */
export function writes(...turns: Files[]): Script & { prompts: string[] } {
  const prompts: string[] = [];
  const id = `session-${++sessions}`;
  const script: Script = function* (prompt, _stopped, cwd) {
    writeFiles(cwd, turns[prompts.push(prompt) - 1] ?? {});
    yield { type: 'session', id };
    yield { type: 'usage', usage: USAGE };
    yield { type: 'verdict', ok: true, answer: 'Trust me, it is fixed.' };
  };
  return Object.assign(script, { prompts });
}

export function solveBench(scripts: Record<string, Script>, files: Files = {}, settings: Record<string, string> = {}) {
  const gates = { AGENT_ALLOW_WRITE: 'true', AGENT_SANDBOX: 'auto', AGENT_UNSANDBOXED_CHECKS: 'true' };
  const bench = memoryHub(scripts, { ...gates, AGENT_MAX_CONCURRENCY: '8', ...settings });
  writeFiles(bench.cwd, { ...PROJECT, ...files });
  const solve = (request = {}, context = {}) =>
    bench.call('solve', { prompt: 'Fix max.', check: [CHECK], rounds: 0, ...request }, context);
  return { ...bench, solve };
}

export const byMember = (result) => Object.fromEntries<any>(result.candidates.map((each) => [each.member, each]));
export const order = (result) => result.candidates.map(({ member }) => member);
