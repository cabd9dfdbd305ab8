import { join } from 'node:path';
import { describe, expect, it, onTestFinished } from 'vitest';
import { ACTIVE_ELEMENTS, activeText, CHROMIUM, startBrowser } from '../report/browser.js';
import { ANSWERS, dirtyShop, scriptReviewers } from '../review/shop.js';
import { createWorkbench, type Workbench } from '../support/workbench.js';

async function openReport(bench: Workbench, runId: string, ...args: string[]) {
  const file = join(bench.outside, 'pages', `${runId}.html`);
  expect(await bench.cli(['report', runId, '--out', file, ...args])).toMatchObject({ exitCode: 0, stdout: file });
  const browser = await startBrowser();
  onTestFinished(browser.close);
  const { page, requests } = await browser.open(file, { viewport: { width: 1160, height: 900 } });
  expect(await page.locator(ACTIVE_ELEMENTS).count()).toBe(0);
  expect(await page.evaluate('window.ran')).toBeUndefined();
  expect(requests).toEqual([]);
  return { page, texts: (selector: string) => page.locator(selector).allInnerTexts() };
}

describe.runIf(CHROMIUM)('local-agent-hub report, in Chromium', () => {
  it('shows a comparison side by side, with an answer full of HTML and scripts as text', async () => {
    const bench = await createWorkbench();
    const read = { read: join(bench.repo, 'a.txt') };
    bench.model.play('codex', [{ ...read, commentary: 'Reading it.' }, { text: activeText(bench.model.url) }]);
    bench.model.play('opencode', [
      read,
      { text: '## Result\n\nIt says **alpha**.\n\n| File | Lines |\n|-|-|\n| a.txt | 1 |' },
    ]);
    const hub = await bench.startHub();
    const result = await hub.call('agent_compare', { cwd: bench.repo, prompt: 'What is in <b>a.txt</b>?' });
    const { page, texts } = await openReport(bench, result.runId);

    expect(await texts('h1')).toEqual(['What is in <b>a.txt</b>?']);
    expect(await texts('.column h3')).toEqual(['codex', 'opencode']);
    expect((await texts('.answer'))[0]).toContain('<script>window.ran = true</script> <img src=');
    expect(await texts('.answer :is(h5, strong, td)')).toEqual(['Result', 'alpha', 'a.txt', '1']);
    expect((await texts('.figures'))[0]).toContain(`Tokens out\n${result.codex.result.usage.outputTokens}`);
    expect(await texts('.steps li:not(.warned) b')).toEqual(['said', 'ran', 'answered', 'used', 'answered']);

    const boxes = () => Promise.all([0, 1].map(async (n) => (await page.locator('.column').nth(n).boundingBox())!));
    const [left, right] = await boxes();
    expect([right.y, right.x > left.x]).toEqual([left.y, true]);
    await page.setViewportSize({ width: 375, height: 700 });
    const [upper, lower] = await boxes();
    expect([lower.x, lower.y > upper.y]).toEqual([upper.x, true]);
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(375);
  });

  it('shows a review with its findings beside the code as it was reviewed', async () => {
    const bench = await createWorkbench();
    dirtyShop(bench);
    scriptReviewers(bench);
    const { runId } = JSON.parse((await bench.cli(['review', '--json'])).stdout);
    bench.write('src/cart.js', 'rewritten since\n');
    const { page, texts } = await openReport(bench, runId, '--notice', 'The CLIs are real. The model was scripted.');

    expect(await texts('.notice')).toEqual(['The CLIs are real. The model was scripted.']);
    expect(await texts('figcaption .badge')).toEqual([
      'line corrected from 12',
      'citation verified',
      'citation not found',
    ]);
    expect(await texts('.cited td')).toEqual([
      expect.stringContaining('SELECT'),
      expect.stringContaining('i <= items.length'),
    ]);
    expect(await texts('.remark .name')).toEqual(['codex', 'codex', 'opencode', 'opencode']);
    expect(await texts('.file summary code')).toEqual(['src/cart.js', 'src/coupons.js']);
    // What was left out, and then what the examiners used.
    expect(await texts('.rows dt')).toEqual(['.env', 'codex', 'opencode']);
    expect(await page.content()).not.toMatch(/private-host|rewritten since/);
  });

  it("shows a reviewer's HTML as text, also when its answer stayed prose", async () => {
    const bench = await createWorkbench();
    dirtyShop(bench);
    const text = activeText(bench.model.url);
    const findings = [{ ...ANSWERS.codex.findings[0], title: text, detail: text, file: text, quote: text }];
    const answer = JSON.stringify({ verdict: 'approve', summary: text, findings });
    bench.model.play(({ body }) => ({ text: body.model === 'wordy' ? text : answer }));
    const { runId } = JSON.parse((await bench.cli(['review', '--json', '--agents', 'codex,codex:wordy'])).stdout);
    const { texts } = await openReport(bench, runId);
    const shown = await texts('.answer, .finding h3, .remark, figcaption, .quote');
    expect(shown).toEqual(Array(6).fill(expect.stringContaining('<script>window.ran = true</script>')));
  });

  it("shows a write run's diff, redacted", async () => {
    const bench = await createWorkbench();
    const content = `key = sk-${'a1'.repeat(20)}\n`;
    bench.model.play([{ write: { path: join(bench.repo, 'new.txt'), content } }, { text: 'Written.' }]);
    const hub = await bench.startHub({ AGENT_ALLOW_WRITE: 'true' });
    const { runId } = await hub.call('codex_run', { cwd: bench.repo, prompt: 'Write it.', mode: 'workspace_write' });
    const { page, texts } = await openReport(bench, runId);
    expect(await texts('.file .added td')).toEqual(['key = [REDACTED]']);
    expect(await page.content()).not.toContain('a1a1');

    const code = async (args: string[], options = {}) =>
      JSON.parse((await bench.cli(['report', '--json', ...args], options)).stdout).error.code;
    expect(await code([runId, '--out', ''])).toBe('invalid_argument');
    expect(await code([runId, '--out', bench.outside])).toBe('storage_failed');
    const elsewhere = { cwd: bench.outside, env: { AGENT_ALLOWED_ROOTS: undefined } };
    expect(await code([runId, '--out', 'page.html'], elsewhere)).toBe('run_not_found');
  });
});
