import { describe, expect, test } from 'vitest';
import { buildAgentTable } from '../../src/agents/table.js';
import { agentsOption } from '../../src/cli/agents-option.js';
import { parseCommandLine } from '../../src/cli/command.js';
import { describeFailure, describeWarning } from '../../src/cli/output.js';
import { command as solve } from '../../src/cli/solve.js';
import { HubError } from '../../src/common/errors.js';
import { createHub, logProblems } from '../../src/hub/hub.js';
import { newRunId } from '../../src/records/store.js';
import type { Script } from '../workflows/memory-agents.js';
import { reviewBench, SIGN } from '../workflows/review-bench.js';
import { solveBench } from '../workflows/solve-bench.js';
import { captured, shown } from './shown.js';

describe('--agents', () => {
  const members = (args: string[], rest: 'prompt' | 'paths' = 'prompt') =>
    agentsOption(buildAgentTable({}), parseCommandLine(solve, args).tokens, rest);

  test.for([
    [['--agents', 'codex', 'claude', 'Fix it'], 'codex,claude'],
    [['Fix it', '--agents=codex', 'Claude:opus', 'gemini'], 'codex,Claude:opus,gemini'],
    [['--agents', 'codex', 'claude,gemini', '--json', 'Fix'], 'codex,claude,gemini'],
    [['--agents', 'codex,', 'claude', 'Fix', 'it'], 'codex,claude'],
    [['--agents', 'codex', 'claude', '-'], 'codex,claude'],
  ] as [string[], string][])('refuses %j, and says where the comma belongs', ([args, meant]) => {
    const hint = expect.stringContaining(`Write --agents ${meant} instead`);
    expect(() => members(args)).toThrow(expect.objectContaining({ code: 'invalid_argument', hint }));
  });

  test.for([
    [['--agents', 'codex,claude', 'Fix it']],
    [['--agents', 'codex', '--agents', 'claude', 'gemini is mentioned here']],
    [['--agents', 'codex claude', 'Fix it']],
    [['--agents', 'codex,claude', 'gemini:', 'is', 'it', 'used?']],
    [['--agents', 'codex,claude', '--', 'gemini']],
  ] as [string[]][])('takes %j without a word', async ([args]) => {
    expect(await captured(() => expect(members(args)).toEqual(['codex', 'claude']))).toBe('');
  });

  test('warns of a name that may begin a prompt without quotes', async () => {
    const said = await captured(() =>
      expect(members(['--agents', 'codex', 'claude', 'is', 'slow'])).toEqual(['codex']),
    );
    expect(said).toMatch(/"claude" is read as part of the prompt.*--agents codex,claude/);
  });

  test("refuses a name in place of a review's path", () => {
    expect(() => members(['--agents', 'codex', 'claude', 'src'], 'paths')).toThrow('"claude" would be a path');
    expect(members(['--agents', 'codex', './claude'], 'paths')).toEqual(['codex']);
  });
});

test('a terminal gets short ids in errors and warnings, except in a path or as they were typed', () => {
  const streamOf = (isTTY: boolean) => ({ isTTY, hasColors: () => false }) as any;
  const id = newRunId();
  const short = id.slice(-8);
  const failure = new HubError('invalid_argument', `Run ${id} is in /state/${id}, not "${id}".`, `Apply ${id}.`);
  expect(describeFailure(failure, streamOf(true))).toBe(
    `invalid_argument: Run ${short} is in /state/${id}, not "${id}".\nApply ${short}.`,
  );
  expect(describeWarning(`See run ${id}.`, streamOf(true))).toBe(`warning: See run ${short}.`);
  expect(describeFailure(failure, streamOf(false))).toContain(`Apply ${id}.`);
});

test.for(['review', 'solve'])('a cancelled %s says so once', async (kind) => {
  const stop = new AbortController();
  let started = 0;
  const hangs: Script = async function* (_prompt, stopped) {
    yield { type: 'text', text: 'Reading' };
    if (++started === 2) stop.abort();
    await stopped;
  };
  const { hub, call } = solveBench({ alpha: hangs, beta: hangs });
  const { runId } = await call(kind, { prompt: 'Fix it.' }, { signal: stop.signal });
  const { terminal, page } = await shown(hub, runId);
  for (const text of [terminal, page]) {
    expect(text.match(/was cancelled/g)).toHaveLength(1);
    expect(text).not.toMatch(/--session|checked citation/);
  }
});

test('the note on citations comes only with findings', async () => {
  for (const finds of [[], [SIGN]]) {
    const { hub, review } = reviewBench({ alpha: { finds } });
    const { runId } = await review({ verify: 'none' });
    for (const text of Object.values(await shown(hub, runId)))
      expect(text.includes('A checked citation')).toBe(finds.length > 0);
  }
});

test('a review after the fix is committed names the scope and the ref that recheck the earlier findings', async () => {
  const fix = { standing: 'refuted', reason: 'It adds.', file: 'math.js', quote: 'exports.sum = (a, b) => a + b;' };
  const roles = { alpha: { finds: [SIGN], judges: {} }, beta: { judges: {} } };
  const { review, write, git } = reviewBench(roles);
  const base = git('rev-parse', '--short=12', 'HEAD').toString().trim();
  const first = await review();
  for (const files of [{}, { 'math.js': `${fix.quote}\n` }, { 'notes.md': 'Unrelated.\n' }]) {
    write(files);
    git('add', '.');
    git('commit', '-qm', 'Go on');
  }
  expect((await review()).error.hint).not.toContain('recheck');
  expect((await review({ previous: 'last' })).error).toMatchObject({
    code: 'nothing_to_review',
    hint: expect.stringContaining(`repeat the review with scope "all" ref "${base}"`),
  });

  roles.alpha.finds = [];
  roles.beta.judges = { [SIGN.title]: fix };
  expect(await review({ previous: 'last', scope: 'all', ref: base })).toMatchObject({
    previous: first.runId,
    change: { files: 2 },
    findings: [],
    fixed: [{ id: first.findings[0].id }],
  });
});

test('a review after the whole change was taken back says that nothing is left to recheck', async () => {
  const { review, git } = reviewBench({ alpha: { finds: [SIGN] } });
  const base = git('rev-parse', 'HEAD').toString().trim();
  await review({ verify: 'none' });
  git('add', '.');
  git('commit', '-qm', 'Break it');
  git('revert', '--no-edit', 'HEAD');
  for (const scope of [{}, { scope: 'all', ref: base }])
    expect((await review({ previous: 'last', ...scope })).error.hint).toContain('nothing is left of that change');
});

test.for([
  [['--agent', 'codex'], 'There is no option --agent. Did you mean --agents?'],
  [['--Checks=true'], 'There is no option --Checks. Did you mean --check?'],
  [['-x', 'Fix it'], 'There is no option -x. Put -- before a text that begins with a dash.'],
] as [string[], string][])('a mistyped option in %j is named', ([args, message]) => {
  expect(() => parseCommandLine(solve, args)).toThrow(expect.objectContaining({ code: 'invalid_argument', message }));
});

test('a setting that is not valid is named with the value that takes its place', async () => {
  const hub = createHub({ AGENT_MAX_JOBS: 'many', AGENT_DAILY_USD: 'much' });
  const said = await captured(() => logProblems(hub));
  expect(said).toMatch(/AGENT_MAX_JOBS.* The hub uses 4 instead\.$/m);
  expect(said).toMatch(/AGENT_DAILY_USD(?!.*instead)/);
});
