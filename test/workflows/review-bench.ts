// Reviews of a few lines by agents in memory, each of which has a script for every role.
import { execFileSync } from 'node:child_process';
import { answers, memoryHub, type Script } from './memory-agents.js';
import { writeFiles, type Files } from './solve-bench.js';

export const MATH = `exports.sum = (a, b) => a - b;
// Callers never pass zero.
exports.ratio = (a, b) => {
  if (b === 0) return null;
  return a / b;
};
`;

export const SIGN = {
  file: 'math.js',
  line: 1,
  quote: 'exports.sum = (a, b) => a - b;',
  title: 'Sum subtracts',
  detail: 'sum(1, 1) is 0.',
  severity: 'high',
};
export const ZERO = {
  file: 'math.js',
  line: 5,
  quote: 'return a / b;',
  title: 'Division by zero',
  detail: 'ratio(1, 0) is Infinity.',
  severity: 'critical',
};
export const GUARD = {
  standing: 'refuted',
  reason: 'It is guarded.',
  file: 'math.js',
  quote: 'if (b === 0) return null;',
};
export const CONFIRMED = { standing: 'confirmed', reason: 'It is so.' };

export interface Roles {
  finds?: object[];
  /** By a finding's title. Null fails the turn. */
  judges?: Record<string, any> | null;
  proves?: { files: Files; command: string; tests: string[] } | null;
}

const between = (tag: string, prompt: string) =>
  JSON.parse(new RegExp(`<${tag}>([^]*)</${tag}>`).exec(prompt)?.[1] ?? 'null');

/** The answer of a member with `roles` to `prompt`. A verdict's `sameAs` is a title too. */
export function answerOf(roles: Roles, prompt: string) {
  const findings = between('findings', prompt);
  if (between('prove', prompt))
    return JSON.stringify({ command: roles.proves?.command ?? '', tests: roles.proves?.tests ?? [] });
  if (!findings)
    return JSON.stringify({ verdict: 'request_changes', summary: 'Scripted.', findings: roles.finds ?? [] });
  const idOf = (title: string) => findings.find((finding) => finding.title === title)?.id;
  const verdicts = Object.entries<any>(roles.judges ?? {}).map(([title, verdict]) => ({
    ...verdict,
    id: idOf(title),
    sameAs: idOf(verdict.sameAs),
  }));
  return JSON.stringify({ verdicts });
}

let sessions = 0;

/** `roles` is read at each turn, so a test can change it between two reviews. */
export function reviewBench(roles: Record<string, Roles>, settings: Record<string, string> = {}) {
  const turns: { member: string; role: string; prompt: string }[] = [];
  const scriptOf = (member: string): Script =>
    function* (prompt, stopped, cwd) {
      const role = prompt.includes('<prove>') ? 'prove' : prompt.includes('<findings>') ? 'examine' : 'review';
      turns.push({ member, role, prompt });
      if (role === 'prove') writeFiles(cwd, roles[member].proves?.files ?? {});
      if ({ examine: roles[member].judges, prove: roles[member].proves }[role] === null)
        return yield { type: 'verdict', ok: false, message: 'Out of quota' };
      const [, ...rest] = answers(answerOf(roles[member], prompt))(prompt, stopped, cwd) as any;
      yield* [{ type: 'session', id: `session-${1000 + ++sessions}` }, ...rest];
    };
  const bench = memoryHub(Object.fromEntries(Object.keys(roles).map((name) => [name, scriptOf(name)])), settings);
  const write = (files: Files) => writeFiles(bench.cwd, files);
  const git = (...args: string[]) =>
    execFileSync('git', ['-c', 'user.name=Test', '-c', 'user.email=test@example.invalid', ...args], {
      cwd: bench.cwd,
      env: bench.hub.env,
    });
  git('add', '.');
  git('commit', '-qm', 'Begin');
  write({ 'math.js': MATH });
  return { ...bench, turns, write, git, review: (request = {}) => bench.call('review', request) };
}

export const standings = ({ findings }) => findings.map(({ title, standing }) => `${title}: ${standing}`);
