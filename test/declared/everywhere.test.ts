import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { QWEN_ENTRY } from '../../scripts/support/declared-qwen.js';
import { lacks } from '../support/capabilities.js';
import { REAL_CLIS_BIN } from '../support/workbench.js';
import { createDeclaredBench } from './bench.js';

describe.skipIf(lacks('bubblewrap'))('a declared agent', () => {
  test('compares, reviews, advises and solves, and its spend is counted', async () => {
    const bench = await createDeclaredBench();
    const hub = await bench.start({
      AGENT_DEFAULT_AGENTS: 'qwen',
      AGENT_REVIEW_VERIFY: 'none',
      ADVISOR_PROVIDER: 'qwen',
    });
    const place = { cwd: bench.repo };
    const wasInstructed = () => JSON.stringify(bench.model.turns.at(-1)!.body).includes('planted-rule');
    bench.write('QWEN.md', 'planted-rule\n');
    bench.git('add', '.');
    bench.git('commit', '--quiet', '--message', 'Add instructions');

    bench.model.play([{ text: 'An opinion.' }]);
    const compared = await hub.call('agent_compare', { ...place, prompt: 'Go' });
    expect([compared.results, wasInstructed()]).toMatchObject([[{ result: { finalMessage: 'An opinion.' } }], true]);
    const advice = await hub.call('consult_advisor', { session_id: 's', kind: 'plan', question: 'Why?' });
    expect(JSON.stringify(advice)).toContain('An opinion.');

    bench.write('a.txt', 'beta\n');
    bench.model.play([{ text: JSON.stringify({ verdict: 'approve', summary: 'Fine.', findings: [] }) }]);
    const review = await hub.call('agent_review', place);
    expect([review.reviewers, wasInstructed()]).toMatchObject([[{ member: 'qwen', summary: 'Fine.' }], false]);

    bench.model.play([
      ({ prompt }) => ({ write: { path: join(/which lies at (\S+)\./.exec(prompt)![1], 'b.txt'), content: 'x' } }),
      { text: 'Done.' },
    ]);
    const solve = await hub.call('agent_solve', { ...place, prompt: 'Add b.txt', check: 'test -f b.txt' });
    expect(solve.candidates).toMatchObject([{ member: 'qwen', passed: true, runId: solve.recommended }]);
    await hub.call('agent_apply', { run_id: solve.runId });
    expect(readFileSync(join(bench.repo, 'b.txt'), 'utf8')).toBe('x');
    expect((await bench.cli(['usage'])).stdout).toMatch(/qwen-mock \(qwen\) +5 +600 /);
  });

  test('is checked by doctor, which proves the sandbox around it', async () => {
    const bench = await createDeclaredBench({
      entry: QWEN_ENTRY.replace('"qwen"', JSON.stringify(join(REAL_CLIS_BIN, 'qwen'))),
    });
    const doctor = async (args, env = {}) => {
      const { stdout } = await bench.cli(['doctor', '--json', ...args], { env: { PATH: bench.systemPath, ...env } });
      const { checks, proof } = JSON.parse(stdout);
      return { checks: checks.filter(({ name }) => name.startsWith('qwen ')), proof };
    };
    const outcomes = ({ agents }) =>
      agents.find(({ agent }) => agent === 'qwen').findings.map(({ outcome }) => outcome);

    const { checks, proof } = await doctor(['--prove']);
    expect(checks).toMatchObject([
      { status: 'ok', detail: expect.stringMatching(/^Qwen Code \d.* opens a session/) },
      {},
    ]);
    expect(proof).toMatchObject({ ok: true, agents: [{ note: expect.stringContaining('untested') }] });
    expect(outcomes(proof).filter((outcome) => outcome === 'blocked')).toHaveLength(13);
    expect(bench.model.turns).toEqual([]);

    const without = await doctor(['--prove'], { AGENT_SANDBOX: 'off' });
    expect(without.checks).toMatchObject([{ status: 'fail', detail: expect.stringContaining('only inside') }]);
    expect([without.proof.ok, ...new Set(outcomes(without.proof))]).toEqual([false, 'untested']);

    rmSync(join(bench.home, '.qwen'), { recursive: true });
    expect((await doctor([])).checks).toMatchObject([{ name: 'qwen login', status: 'warn' }, {}]);
  });
});
