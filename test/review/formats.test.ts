import { rmSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import MarkdownIt from 'markdown-it';
import { describe, expect, it } from 'vitest';
import { wordFailure } from '../../src/common/errors.js';
import { withChange } from '../../src/workflows/review/change/with-change.js';
import { githubReview } from '../../src/workflows/review/formats/github.js';
import { layoutOf, type Layout } from '../../src/workflows/review/formats/layout.js';
import { reviewSarif } from '../../src/workflows/review/formats/sarif.js';
import { readSource, type Source } from '../../src/workflows/review/formats/source.js';
import type { FindingWithCode, ReviewRequest } from '../../src/workflows/review/types.js';
import { createWorkbench, type Workbench } from '../support/workbench.js';
import { commitAll } from './inspect.js';
import { sarifErrors } from './sarif-schema.js';

const LAYOUT: Layout = {
  prefix: 'my app/',
  headCommit: 'c'.repeat(40),
  files: [{ path: 'my app/a.js', shown: [{ first: 1, last: 90 }], removed: [{ first: 200, last: 202, at: 70 }] }],
};
const PROOF = { runId: 'r1', member: 'codex', command: 'node t.js', tests: ['t.js'], fixedFiles: ['a.js'] };

function finding(fields: Partial<FindingWithCode> = {}): FindingWithCode {
  const place = { file: 'a.js', line: 5, quote: 'run()', citation: 'verified' } as const;
  const words = { severity: 'high', title: 'Title', detail: 'Detail' } as const;
  return { id: 'f1', ...place, ...words, foundBy: ['codex'], standing: 'confirmed', ...fields };
}

function source(standing: FindingWithCode[], fields: Partial<Source> = {}): Source {
  const empty = { warnings: [], reviewers: [], refuted: [], fixed: [], dismissed: [] };
  return { runId: 'r0', layout: LAYOUT, standing, ...empty, ...fields };
}

function layoutFor(bench: Workbench, request: Partial<ReviewRequest>): Promise<Layout> {
  const call = { env: bench.env, allowedRoots: [bench.repo] };
  return withChange({ cwd: bench.repo, ...request }, call, layoutOf);
}

it('warns once of files that the reviewers did not get, also for a review of release 1.0.0', async () => {
  const { stateDir, repo } = await createWorkbench();
  const warningsOf = (fields: object): string[] => {
    const outcome: any = {
      kind: 'review',
      runId: 'r0',
      cwd: repo,
      change: { leftOutCount: 1 },
      findings: [],
      ...fields,
    };
    return readSource(stateDir, outcome, wordFailure).warnings;
  };
  const warnings = ['Reviewers saw none of the change to a.png (binary).'];
  expect(warningsOf({ warnings, identity: {} })).toEqual(warnings);
  expect(warningsOf({ warnings: [] })).toEqual(['The reviewers were not given the whole diff of 1 file.']);
});

describe('SARIF', () => {
  const resultsOf = (from: Source): any[] => {
    const document: any = reviewSarif(from);
    expect(sarifErrors(document)).toEqual([]);
    return document.runs[0].results;
  };

  it('gives every finding that stands a place in the repository, and raises no other', () => {
    const code = { firstLine: 4, lines: ['', '  run(); // é'], cited: { first: 5, last: 5 } };
    const findings = [
      finding({ code }),
      finding({ file: 'c#/ü:100%.js', line: null, quote: '' }),
      finding({ line: 201, deleted: true }),
      finding({ line: -3, citation: 'not_found', file: 'gone\ud800.js' }),
      finding({ citation: 'not_found', file: '../../elsewhere' }),
    ];
    const places = resultsOf(source(findings, { refuted: [finding()], dismissed: [finding()] })).map(
      ({ locations: [{ physicalLocation }] }) =>
        `${physicalLocation.artifactLocation.uri} ${Object.values(physicalLocation.region).join()}`,
    );
    expect(places).toEqual([
      'my%20app/a.js 5,1,5,14',
      'my%20app/c%23/%C3%BC%3A100%25.js 1,1,1,1',
      'my%20app/a.js 70,1,70,1',
      'my%20app/gone%EF%BF%BD.js 1,1,1,1',
      'my%20app/a.js 1,1,1,1',
    ]);
    expect(sarifErrors({ version: '2.1.0', runs: [{}] })).not.toEqual([]);
  });

  it('keeps a fingerprint when the words, the quote and the line change, and never gives it twice', () => {
    const at = (line: number, text: string) => ({
      line,
      code: { firstLine: line, lines: [text], cited: { first: line, last: line } },
    });
    const [first, twin, other] = resultsOf(
      source([finding(at(5, 'x = run()')), finding(at(5, 'x = run()')), finding(at(6, 'y = run()'))]),
    ).map(({ partialFingerprints }) => partialFingerprints.primaryLocationLineHash);
    const reworded = finding({ ...at(40, '  x = run()'), id: 'f2', title: 'Other', quote: 'x =', severity: 'low' });
    expect(resultsOf(source([reworded]))[0].partialFingerprints.primaryLocationLineHash).toBe(first);
    expect(new Set([first, twin, other]).size).toBe(3);
  });

  it('escapes placeholders and links, and shows standing, progress and proof', () => {
    const proof = { ...PROOF, test: '+assert(ok)', before: 'failed', after: 'passed' };
    const [{ message }] = resultsOf(
      source([finding({ title: '{0} in [a](1) \\[b', standing: 'proven', progress: 'open', proof })]),
    );
    expect(message.text).toMatch(/proven; still open[^]*node t\.js[^]*\+assert\(ok\)/);
    expect(message.text.split('\n')[0]).toBe(String.raw`{{0}} in \[a\](1) \\\[b.`);
  });
});

describe('a review for GitHub', () => {
  it('comments on every added line and on none outside the diff, whatever the config says', async () => {
    const bench = await createWorkbench();
    // Few different lines make diffs on which the algorithms disagree.
    const line = fc.constantFrom('', '}', '  a();', '  b();', 'if (c) {', '-- d', '++ e', '@@ -1 +1 @@', '\\ f', 'g\r');
    const edit = fc.tuple(fc.nat(70), fc.nat(4), fc.array(line, { maxLength: 4 }));
    const cases = fc.sample(
      fc.record({
        lines: fc.array(line, { minLength: 1, maxLength: 70, size: 'max' }),
        edits: fc.array(edit, { minLength: 1, maxLength: 4 }),
        fate: fc.constantFrom('edited', 'edited', 'added', 'deleted', 'renamed', 'moved in', 'moved out'),
        ending: fc.constantFrom('\n', '\n', ''),
      }),
      { seed: 15, numRuns: 120 },
    );
    const oldName = (index: number): string => `${cases[index]?.fate === 'moved in' ? 'lib' : 'app'}/${index}.js`;
    for (const [index, { lines, fate }] of cases.entries())
      if (fate !== 'added') bench.write(oldName(index), `${lines.join('\n')}\n`);
    commitAll(bench);
    bench.git('branch', 'base');
    for (const [index, { lines, edits, fate, ending }] of cases.entries()) {
      const edited = [...lines];
      for (const [at, count, added] of edits) edited.splice(at, count, ...added);
      rmSync(join(bench.repo, oldName(index)), { force: true });
      const name = `${fate === 'moved out' ? 'lib' : 'app'}/${fate === 'renamed' ? 'new' : ''}${index}.js`;
      if (fate !== 'deleted') bench.write(name, edited.join('\n') + ending);
    }
    commitAll(bench);

    // The lines that plain `git diff` shows.
    const allowed = new Set<string>();
    const changed: string[] = [];
    for (const section of bench.git('diff', 'base', 'HEAD').split(/^diff --git /m)) {
      const path = /^\S+ b\/(\S+)/.exec(section)?.[1];
      let [left, right] = [NaN, NaN];
      for (const text of section.split('\n')) {
        const header = /^@@ -(\d+)(?:,\d+)? \+(\d+)/.exec(text);
        if (header) [left, right] = [Number(header[1]), Number(header[2])];
        else if (Number.isNaN(left)) continue;
        else if (text.startsWith('-')) allowed.add(`${path} LEFT ${left++}`);
        else if (text.startsWith('+')) changed.push(`${path} RIGHT ${right++}`);
        else if (text.startsWith(' ')) {
          allowed.add(`${path} RIGHT ${right++}`);
          left++;
        }
      }
    }
    for (const each of changed) allowed.add(each);

    const config = 'algorithm = patience\ncontext = 9\ninterHunkContext = 9\nindentHeuristic = false\nrenames = false';
    bench.write(join(bench.home, '.gitconfig'), `[diff]\n${config}\nsuppressBlankEmpty = true\nrenameLimit = 1\n`);
    const layout = await layoutFor(bench, { cwd: join(bench.repo, 'app'), scope: 'branch', ref: 'base' });
    const commented = new Set<string>();
    for (const file of cases.flatMap((_, index) => [`${index}.js`, `new${index}.js`]))
      for (let at = 0; at < 90; at++) {
        const both = [finding({ file, line: at }), finding({ file, line: at, deleted: true })];
        for (const { path, side, line } of githubReview(source(both, { layout })).comments)
          commented.add(`${path} ${side} ${line}`);
      }
    expect([...commented].filter((each) => !allowed.has(each))).toEqual([]);
    expect(changed.filter((each) => each.startsWith('app/') && !commented.has(each))).toEqual([]);
    expect([...commented].filter((each) => each.includes('LEFT')).length).toBeGreaterThan(100);
  });

  it('names a commit only for what a pull request shows, and no file whose diff is turned off', async () => {
    const bench = await createWorkbench();
    bench.git('branch', 'base');
    bench.write('.gitattributes', '*.dat -diff\n');
    bench.write('b.dat', 'text\n');
    commitAll(bench);
    const head = bench.git('rev-parse', 'HEAD').trim();
    const branch = { scope: 'branch', ref: 'base' } as const;
    expect(await layoutFor(bench, branch)).toMatchObject({ headCommit: head, files: [{ path: '.gitattributes' }] });
    expect((await layoutFor(bench, { scope: 'commit' })).headCommit).toBeUndefined();
    expect((await layoutFor(bench, { scope: 'range', ref: 'base..HEAD' })).headCommit).toBeUndefined();
    bench.git('branch', 'pulled');
    bench.git('branch', '--quiet', '--set-upstream-to', 'pulled', 'base');
    expect((await layoutFor(bench, branch)).headCommit, 'a base that is behind').toBeUndefined();
    bench.git('branch', '--unset-upstream', 'base');
    bench.git('checkout', '--quiet', '--detach', 'base');
    bench.git('merge', '--quiet', '--no-ff', '--message', 'Trial merge', head);
    expect((await layoutFor(bench, branch)).headCommit).toBeUndefined();
    bench.write('a.txt', 'beta\n');
    const { comments, body } = githubReview(
      source([finding({ file: 'a.txt', line: 1 })], { layout: await layoutFor(bench, {}) }),
    );
    expect(comments).toEqual([]);
    expect(body).toContain('`a.txt:1` **high**: Title');
  });

  it('keeps to the limits, and names every finding that has no comment', () => {
    const long = '`\n'.repeat(50_000);
    const proof = { ...PROOF, command: long, test: long, before: long, after: long };
    const many = Array.from({ length: 80 }, (_, index) =>
      finding({ title: `Title${index}.`, detail: long, reason: long, proof, progress: index ? 'new' : 'open' }),
    );
    const { body, comments } = githubReview(source(many, { refuted: [finding({ title: 'Wrong' })] }));
    expect(comments.map((comment) => /Title(\d+)/.exec(comment.body)?.[1])).toEqual(
      Array.from({ length: 30 }, (_, index) => String(index + 1)),
    );
    expect(body.match(/Title\d+/g)).toHaveLength(50);
    expect(body).toMatch(/<summary>1 refuted finding<\/summary>\n\n.*Wrong/);
    const flooded = githubReview(source(Array<FindingWithCode>(2000).fill(finding({ title: long })))).body;
    expect(flooded).toMatch(/\d+ more findings did not fit/);
    for (const text of [body, flooded, ...comments.map((comment) => comment.body)])
      expect(text.length).toBeLessThan(65_536);
  });

  it("renders a model's text with no mention, reference, link, image or tag", () => {
    const markdown = new MarkdownIt({ html: true });
    const pieces = ['@ann', '\\@ann', '&#64;ann', '&commat;ann', 'fixes #1', 'GH\\-1', 'https://x.test/', 'www.x.test'];
    const syntax = [
      '<img src=x>',
      '</details>',
      '![a](b)',
      '`',
      '``',
      '```',
      '~~~',
      '\\',
      '\n',
      '\u2028',
      '\r',
      ' ',
      '|',
    ];
    const text = fc.array(fc.constantFrom(...pieces, ...syntax), { maxLength: 12 }).map((parts) => parts.join(''));
    const staysText = (one: string, other: string): void => {
      const fields = { title: one, detail: other, reason: one, quote: other, file: one, foundBy: [other] };
      const { body } = githubReview(source([finding({ ...fields, citation: 'not_found' })], { warnings: [one] }));
      const outsideCode = markdown.render(body).replace(/<code>[^]*?<\/code>/g, ' ');
      expect(outsideCode).not.toMatch(/@ann|#1|GH-1|:\/\/|www\.|<img|<a |<\/details/);
    };
    fc.assert(fc.property(text, text, staysText), { seed: 15, numRuns: 2000 });
    const [comment] = githubReview(source([finding({ detail: 'Add `@Override`:\n```\n#if A\n```' })])).comments;
    expect(comment?.body).toContain('> Add `@Override`:\n> ```\n> #if A\n> ```');
  });
});
