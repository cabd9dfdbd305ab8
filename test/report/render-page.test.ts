import { describe, expect, it, onTestFinished } from 'vitest';
import type { Page } from '../../src/report/page.js';
import { parseDiff } from '../../src/report/parse-diff.js';
import { renderPage } from '../../src/report/render-page.js';
import { has } from '../support/capabilities.js';
import { createWorkbench } from '../support/workbench.js';
import { ACTIVE_ELEMENTS, activeText, CHROMIUM, startBrowser } from './browser.js';

/** A page with `text` in every place that holds text. */
function pageFullOf(text: string): Page {
  const line = text.replaceAll('\n', ' ');
  const words = { title: text, detail: text, line: 1, severity: 'high', citation: 'verified' } as const;
  const proof = {
    runId: text,
    member: text,
    command: text,
    before: text,
    after: text,
    tests: [text],
    fixedFiles: [text],
    fix: '',
    test: `diff --git a/x b/x\n@@ -1 +1 @@\n+${line}\n`,
  };
  const judged = {
    id: 'f1',
    standing: 'proven',
    examinedBy: [text],
    reason: text,
    unproven: text,
    ground: { file: text, line: 1, quote: text },
    proof,
  } as const;
  const finding = {
    ...words,
    ...judged,
    file: text,
    quote: text,
    foundBy: [text, 'b'],
    alsoSaid: [{ ...words, member: 'b' }],
  };
  const notes = { facts: [[text, text] as const], errors: [text], warnings: [text] };
  const steps = [{ atMs: 5, kind: 'ran', text, detail: text } as const];
  return {
    kind: 'review',
    title: text,
    notice: text,
    prompt: text,
    note: text,
    ...notes,
    columns: [text, 'b'].map((name) => ({ name, status: 'succeeded', answer: text, steps, ...notes })),
    findings: [finding, { ...finding, code: { firstLine: 1, lines: [line], cited: { first: 1, last: 1 } } }],
    diff: `diff --git a/x b/x\n+++ b/${line}\n@@ -1 +1 @@ ${line}\n-${line}\n+${line}\n`,
    fixed: [finding],
    dismissed: [finding],
    leftOut: [{ file: text, reason: 'secret' }],
    tables: [{ title: text, rows: [[text, text]] }],
  };
}

const answerPage = (answer: string): Page => ({
  kind: 'run',
  title: 'T',
  columns: [{ name: 'codex', status: 'succeeded', answer }],
});

describe('renderPage', () => {
  it.runIf(CHROMIUM)('keeps text as text in every field, fits a phone, and follows the colour scheme', async () => {
    const bench = await createWorkbench();
    const browser = await startBrowser();
    onTestFinished(browser.close);
    const text = `${activeText(bench.model.url)}\n\n${'unbroken'.repeat(40)}\n\n|a|b|\n|-|-|\n|${'wide'.repeat(60)}|c|`;

    const control = await browser.open(bench.write('control.html', text));
    expect(await control.page.evaluate('window.ran')).toBe(true);
    expect(control.requests).not.toEqual([]);

    // Without its policy, so that the escaping alone is on trial.
    const html = renderPage(pageFullOf(text));
    const bare = html.replace(/<meta http-equiv="Content-Security-Policy".*/, '');
    expect(bare).not.toBe(html);
    const { page, requests } = await browser.open(bench.write('page.html', bare), {
      viewport: { width: 360, height: 700 },
    });
    expect(await page.locator(ACTIVE_ELEMENTS).count()).toBe(0);
    expect(await page.evaluate('window.ran')).toBeUndefined();
    expect(requests).toEqual([]);
    expect(await page.locator('a[href]:not([href^="http://"])').count()).toBe(0);
    expect(await page.locator('.column .prose').first().innerText()).toContain('<script>window.ran = true</script>');
    expect(await page.evaluate('document.documentElement.scrollWidth')).toBe(360);

    const background = () => page.evaluate('getComputedStyle(document.body).backgroundColor');
    expect(await background()).toBe('rgb(246, 246, 243)');
    await page.emulateMedia({ colorScheme: 'dark' });
    expect(await background()).toBe('rgb(16, 18, 22)');

    // And the policy alone stops markup that got in unescaped.
    const guarded = await browser.open(bench.write('guarded.html', html.replace('<main>', `<main>${text}`)));
    expect(await guarded.page.evaluate('window.ran')).toBeUndefined();
    expect(guarded.requests).toEqual([]);
  });

  it('renders Markdown below its own headings, and spells out direction overrides', () => {
    const html = renderPage(answerPage('# Title\r\n\r\n- **bold** `code`\n\nif (admin \u202e) &#x2066;'));
    expect(html).toContain('<h4>Title</h4>');
    expect(html).toContain('<li><strong>bold</strong> <code>code</code></li>');
    expect(html).toContain('if (admin ‹U+202E›) ‹U+2066›');
  });

  it('shows a huge answer whole, and says what it leaves out of a huge timeline or diff', () => {
    const page = answerPage(`${'[*'.repeat(200_000)}the end`);
    page.columns[0].steps = Array.from({ length: 5000 }, (_, atMs) => ({ atMs, kind: 'said', text: `step ${atMs}.` }));
    const html = renderPage({ ...page, diff: `diff --git a/x b/x\n@@ -0,0 +1,30000 @@\n${'+x\n'.repeat(30_000)}` });
    for (const part of ['the end', 'step 4999.', '4600 steps not shown', '10001 more lines not shown']) {
      expect(html.includes(part), part).toBe(true);
    }
  });
});

describe('parseDiff', () => {
  it("names files and numbers lines in git's own output", async () => {
    const bench = await createWorkbench();
    bench.write('a.txt', '++ b/looks-like-a-header\nalpha\n');
    const quotedName = has.anyNames ? 'café "menu".txt' : 'café menu.txt';
    bench.write(quotedName, 'x');
    bench.write('my logo.png', Buffer.from([0, 1, 2]));
    bench.git('add', '.');
    expect(parseDiff(bench.git('diff', '--cached', '--binary'))).toMatchObject([
      {
        name: 'a.txt',
        lines: [
          { kind: 'note' },
          { kind: 'added', text: '++ b/looks-like-a-header', after: 1 },
          { kind: 'same', text: 'alpha', before: 1, after: 2 },
        ],
      },
      { name: quotedName },
      { name: 'my logo.png', lines: [{ text: 'new file mode 100644' }, { text: 'GIT binary patch' }] },
    ]);
  });
});
