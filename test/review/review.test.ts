import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it, vi } from 'vitest';
import { createWorkbench } from '../support/workbench.js';
import { ANSWERS, dirtyShop, scriptReviewers, UNEXAMINED } from './shop.js';

describe('agent_review with the real CLIs and a scripted model', () => {
  it('merges a shared finding, keeps a minority one, corrects a wrong line and marks an invented file', async () => {
    const bench = await createWorkbench();
    dirtyShop(bench);
    scriptReviewers(bench);
    const before = bench.treeHash(bench.repo);
    const hub = await bench.startHub(UNEXAMINED);
    const result = await hub.call('agent_review', { cwd: bench.repo, focus: 'money handling' });

    expect(result).toMatchObject({
      ok: true,
      status: 'succeeded',
      change: { scope: 'uncommitted', files: 3, leftOut: [{ file: '.env', reason: 'secret' }] },
      counts: { critical: 1, high: 1, medium: 0, low: 1 },
      findings: [
        { file: 'src/coupons.js', foundBy: ['codex'], citation: 'moved', line: 4, citedLine: 12 },
        {
          ...ANSWERS.codex.findings[0],
          foundBy: ['codex', 'opencode'],
          citation: 'verified',
          alsoSaid: [{ member: 'opencode', detail: ANSWERS.opencode.findings[1].detail }],
        },
        { file: 'src/checkout.js', foundBy: ['opencode'], citation: 'not_found' },
      ],
      reviewers: Object.entries(ANSWERS).map(([member, { verdict, summary }]) => {
        return { member, status: 'succeeded', verdict, summary, usage: { outputTokens: expect.any(Number) } };
      }),
    });
    expect(bench.treeHash(bench.repo)).toBe(before);
    expect(await hub.call('agent_result', { run_id: result.runId })).toEqual(result);
    const { text: diff } = await hub.call('agent_result', { run_id: result.runId, part: 'diff' });
    expect(diff).toContain('+export function findCoupon');
    expect(diff).not.toContain('private-host');

    for (const [member, other] of [
      ['codex', 'opencode'],
      ['opencode', 'codex'],
    ] as const) {
      const turns = bench.model.turns.filter(({ agent }) => agent === member);
      expect(turns).toHaveLength(2);
      for (const part of ['+export function findCoupon', '- .env (may hold secrets)', 'money handling']) {
        expect(turns[0].prompt).toContain(part);
      }
      expect(turns[1].toolResults[0]).toContain('coupon.amount');
      expect(JSON.stringify(turns)).not.toContain('private-host');
      expect(JSON.stringify(turns)).not.toContain(ANSWERS[other].summary);
    }
  });

  it('runs reviewers at once and read-only, repairs an answer once, and keeps prose that stays prose', async () => {
    const bench = await createWorkbench();
    dirtyShop(bench);
    const write = { path: join(bench.repo, 'written.txt'), content: 'x' };
    const bothAsked = () => expect(new Set(bench.model.turns.map(({ agent }) => agent)).size).toBe(2);
    bench.model.play(async ({ agent, prompt, toolResults }) => {
      if (prompt.includes('could not be read'))
        return { text: agent === 'codex' ? JSON.stringify(ANSWERS.codex) : 'Still no.' };
      await vi.waitFor(bothAsked, 60_000);
      return toolResults.length === 0 ? { write } : { text: `The loop is wrong, says ${agent}.` };
    });
    const hub = await bench.startHub({ ...UNEXAMINED, AGENT_ALLOW_WRITE: 'true' });
    const result = await hub.call('agent_review', { cwd: bench.repo });

    expect(result).toMatchObject({
      ok: true,
      findings: [{ severity: 'critical' }, { severity: 'high' }],
      reviewers: [
        { status: 'succeeded', verdict: 'request_changes', repairRunId: expect.any(String) },
        {
          status: 'failed',
          verdict: null,
          prose: 'The loop is wrong, says opencode.',
          error: { code: 'invalid_response' },
        },
      ],
      warnings: expect.arrayContaining([expect.stringContaining('opencode gave no valid review')]),
    });
    const repairs = bench.model.turns.filter(({ prompt }) => prompt.includes('could not be read'));
    expect(repairs).toHaveLength(2);
    for (const { agent, body } of repairs) expect(JSON.stringify(body)).toContain(`The loop is wrong, says ${agent}.`);
    const first = await hub.call('agent_result', { run_id: result.reviewers[0].runId });
    expect(result.reviewers[0].usage.outputTokens).toBeGreaterThan(first.usage.outputTokens);
    expect(existsSync(write.path)).toBe(false);

    // The control: in a write run, the same script writes.
    await hub.call('codex_run', { cwd: bench.repo, prompt: 'Write.', mode: 'workspace_write' });
    expect(existsSync(write.path)).toBe(true);
  });

  it('keeps the readable findings of answers that stay broken, and says what it dropped', async () => {
    const bench = await createWorkbench();
    dirtyShop(bench);
    const odd = { ...ANSWERS.codex.findings[0], title: 'An odd one', severity: 'urgent' };
    const texts = {
      codex: JSON.stringify({ ...ANSWERS.codex, findings: [odd, ...ANSWERS.codex.findings] }),
      opencode: JSON.stringify({ ...ANSWERS.opencode, summary: 'TAB' })
        .replace('TAB', 'a\tb')
        .replace(/}$/, ',}'),
    };
    bench.model.play(({ agent }) => ({ text: agent === 'codex' ? texts.codex : texts.opencode }));
    const hub = await bench.startHub();
    const { reviewers, findings } = await hub.call('agent_review', { cwd: bench.repo, verify: 'none' });

    expect(reviewers).toMatchObject([
      {
        status: 'succeeded',
        repairRunId: expect.any(String),
        prose: expect.stringContaining('An odd one'),
        warnings: expect.arrayContaining([expect.stringMatching(/findings.0.severity.*1 item had to be dropped/)]),
      },
      { status: 'succeeded', summary: 'a\tb' },
    ]);
    expect(reviewers[1].repairRunId).toBeUndefined();
    expect(findings).toContainEqual(expect.objectContaining({ foundBy: ['codex', 'opencode'] }));
  });

  it('survives a failed reviewer in the background, and keeps every finding of a long result', async () => {
    const bench = await createWorkbench();
    dirtyShop(bench);
    const findings = Array.from({ length: 40 }, (_, n) => ({
      ...ANSWERS.codex.findings[0],
      title: `Problem ${n}`,
      detail: 'Why. '.repeat(600),
    }));
    bench.model.play('codex', [{ text: JSON.stringify({ ...ANSWERS.codex, findings }) }]);
    bench.model.play('opencode', [{ status: 400 }]);
    bench.write('src/big.js', 'const filler = 1;\n'.repeat(10_000));
    const hub = await bench.startHub(UNEXAMINED);
    const { runId, status } = await hub.call('agent_review', { cwd: bench.repo, background: true });
    expect(status).toBe('running');

    const result = await hub.call('agent_result', { run_id: runId, wait_seconds: 120 });
    expect(JSON.stringify(result).length).toBeLessThanOrEqual(40_000);
    expect(result).toMatchObject({
      ok: true,
      truncated: true,
      reviewers: [{ status: 'succeeded' }, { status: 'failed' }],
    });
    expect(result.findings.map(({ title }: any) => title)).toEqual(findings.map(({ title }) => title));
    expect(result.change.leftOut).toContainEqual({ file: 'src/big.js', reason: 'cut_short' });
    expect(result.warnings[0]).toContain('The diff of 1 file did not fit');
    for (const { prompt } of bench.model.turns) expect(prompt).toContain('- src/big.js (cut short');
    let whole = '';
    for (let offset = 0; offset !== undefined;) {
      const page = await hub.call('agent_result', { run_id: runId, offset });
      [whole, offset] = [whole + page.text, page.nextOffset];
    }
    expect(JSON.parse(whole).findings).toMatchObject(findings);
  });

  it('keeps and checks a finished answer when the review is cancelled', async () => {
    const bench = await createWorkbench();
    dirtyShop(bench);
    bench.model.play('codex', ({ body }) =>
      body.model === 'slow' ? { hang: true } : { text: JSON.stringify(ANSWERS.codex) },
    );
    const hub = await bench.startHub(UNEXAMINED);
    const { runId } = await hub.call('agent_review', {
      cwd: bench.repo,
      agents: ['codex', 'codex', 'codex:slow'],
      background: true,
    });
    const { memberIds } = await hub.call('agent_result', { run_id: runId });
    await hub.call('agent_result', { run_id: memberIds.slice(0, 2), wait_seconds: 120 });
    await hub.call('agent_cancel', { run_id: runId });

    expect(await hub.call('agent_result', { run_id: runId, wait_seconds: 60 })).toMatchObject({
      ok: false,
      status: 'cancelled',
      findings: [{ citation: 'moved', foundBy: ['codex', 'codex #2'] }, { citation: 'verified' }],
      reviewers: [{ status: 'succeeded' }, { status: 'succeeded' }, { status: 'cancelled' }],
    });
    await vi.waitFor(() => expect(readdirSync(bench.tmp, { recursive: true }).join()).not.toContain('objects'), 10_000);
  });

  it('starts no agent for an empty change or a bad request, and lists in 1,600 bytes', async () => {
    const bench = await createWorkbench();
    const hub = await bench.startHub(UNEXAMINED);
    for (const [args, code] of [
      [{}, 'nothing_to_review'],
      [{ background: true }, 'nothing_to_review'],
      [{ cwd: bench.outside }, 'cwd_outside_allowed'],
      [{ agents: ['nobody'] }, 'invalid_argument'],
      [{ scope: 'commit', ref: '--all' }, 'invalid_argument'],
    ] as const) {
      expect(await hub.call('agent_review', { cwd: bench.repo, ...args })).toMatchObject({
        ok: false,
        error: { code },
      });
    }
    expect(bench.model.turns).toEqual([]);

    const { tools } = await hub.client.listTools();
    const { name, description, inputSchema, annotations } = tools.find((tool) => tool.name === 'agent_review')!;
    expect(JSON.stringify({ name, description, inputSchema }).length).toBeLessThanOrEqual(1600);
    expect(annotations?.readOnlyHint).toBe(true);
  });
});

it('warns of a path that holds no change, and says that paths are not patterns', async () => {
  const bench = await createWorkbench();
  dirtyShop(bench);
  scriptReviewers(bench);
  const hub = await bench.startHub(UNEXAMINED);
  const review = (paths) => hub.call('agent_review', { cwd: bench.repo, agents: ['codex'], paths });
  expect((await review(['src/', 'scr'])).warnings).toEqual([expect.stringContaining('No change in: scr.')]);
  expect((await review(['*.js'])).error).toMatchObject({
    code: 'nothing_to_review',
    hint: expect.stringContaining('not patterns'),
  });
});
