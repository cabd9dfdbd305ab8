import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { mergeFindings } from '../../src/workflows/review/merge.js';
import { SEVERITIES } from '../../src/workflows/review/terms.js';
import type { CheckedFinding } from '../../src/workflows/review/types.js';

function finding(member: string, words: string, more: Partial<CheckedFinding> = {}): CheckedFinding {
  const [title, detail = ''] = words.split(' | ');
  return { member, title, detail, file: 'a.js', line: 10, quote: '', citation: 'verified', severity: 'high', ...more };
}

// Written and labelled by a model. Within a row, each list is one problem in different words.
const LINES: [quote: string, ...problems: string[][]][] = [
  [
    'const rows = db.query("SELECT * FROM users WHERE id = " + req.params.id);',
    [
      'SQL injection through req.params.id | The id is concatenated into the query, so a caller can run any SQL.',
      'Unsanitized input reaches the database | Use a parameterized statement instead of string concatenation.',
      'User input is concatenated into SQL | An attacker controls the id and can read every table.',
    ],
    [
      'Missing await on db.query | rows is a promise, so the handler sends an empty object.',
      'The query result is never awaited | The response is built before the promise resolves.',
    ],
    ['SELECT * exposes password hashes | Every column is sent to the client, the hash included.'],
  ],
  [
    'for (let i = 0; i <= items.length; i++) {',
    [
      'Off-by-one in the loop bound | The last pass reads items[items.length], which is undefined.',
      'Loop reads past the end of the array | With <= the index goes one too far and .price throws a TypeError.',
      'Loop condition should be < | The loop runs one extra iteration and reads an undefined element.',
    ],
    ['items may be null | Callers pass null for an empty cart, and items.length then throws.'],
  ],
  [
    'send(user.email, config.sender.name);',
    [
      'user may be null | findUser gives null for an unknown id, so this throws.',
      'Null dereference of user | An unknown id crashes the handler.',
    ],
    ['config.sender may be undefined | The setting is optional, so this throws.'],
  ],
  [
    'const token = Math.random().toString(36);',
    [
      'Predictable session token | Math.random is not cryptographically secure, so sessions can be guessed.',
      'Insecure randomness | Tokens are predictable. Use crypto.randomBytes, which is cryptographically secure.',
    ],
    ['The token never expires | No lifetime is stored with it, so a session lasts for ever.'],
  ],
  [
    'return price - price * discount;',
    [
      'Discount is a percentage, not a fraction | A discount of 10 gives a negative price. Divide by 100.',
      'Percent value is not divided by 100 | Callers pass 10 for 10%, so the total goes negative.',
    ],
    [
      'Floating-point money | The result can be 8.099999 and is never rounded to cents.',
      'Result is not rounded | Fractions of a cent reach the invoice.',
    ],
  ],
  [
    'const data = fs.readFileSync(path.join(base, name));',
    [
      'Path traversal | A name with ../ reads any file on the server.',
      'name can escape the base directory | Resolve it and check the prefix.',
    ],
    [
      'Synchronous read blocks the event loop | Every other request waits for the disk.',
      'Blocking I/O in a request handler | Use the asynchronous API so that the event loop stays free.',
    ],
  ],
];

describe('mergeFindings', () => {
  const pairs = LINES.flatMap(([quote, ...problems]) => {
    const all = problems.flatMap((wordings, problem) => wordings.map((words) => ({ words, problem })));
    return all.flatMap((a, index) =>
      all.slice(index + 1).map((b) => [a.words, b.words, a.problem === b.problem ? 1 : 2, quote] as const),
    );
  });
  it.each(pairs)('by their words alone, "%s" and "%s" make %i', (a, b, count, quote) => {
    const unfound = finding('opencode', b, { quote, citation: 'not_found' });
    expect(mergeFindings([finding('codex', a, { quote }), unfound])).toHaveLength(count);
  });

  it('joins two findings with one line and one quote whatever their words, unless a reviewer lists two there', () => {
    const quote = 'return self.min - 1 if self.min_open else self.min';
    const clamp = finding('codex', 'Keep clamped values inside open integer bounds', { quote });
    const count = (more: Partial<CheckedFinding>, ...others: CheckedFinding[]) =>
      mergeFindings([clamp, finding('opencode', 'Wrong sign', { quote, ...more }), ...others]).length;
    expect(count({})).toBe(1);
    expect(count({ quote: 'self.min-1', citation: 'moved' })).toBe(1);
    for (const more of [
      { line: 11 },
      { quote: '' },
      { quote: '# why' },
      { deleted: true },
      { citation: 'not_found' },
    ] as const)
      expect(count(more)).toBe(2);
    expect(count({}, finding('codex', 'Unclear name', { quote }))).toBe(3);
    expect(count({}, finding('opencode', 'Unclear name', { quote }))).toBe(3);
  });

  it('joins a cause and its distant effect if they name the same code', () => {
    const cause = finding(
      'codex',
      'loadCart no longer sets itemCount | It was renamed, but renderBadge reads itemCount.',
    );
    const count = (words: string) => mergeFindings([cause, finding('opencode', words, { line: 40 })]).length;
    expect(count('renderBadge shows undefined | It reads itemCount, which loadCart renamed.')).toBe(1);
    expect(count('renderBadge is open to XSS | Text from loadCart goes unescaped into the page.')).toBe(2);
  });

  it("keeps each reviewer's words and citation, the worst severity, and a place that was found", () => {
    const merged = mergeFindings([
      finding('codex', 'Off by one | First.', { citation: 'not_found', severity: 'critical' }),
      finding('opencode', 'Reads past the end | Second.', { severity: 'medium', quote: 'i <= n' }),
    ]);
    expect(merged).toEqual([
      {
        file: 'a.js',
        line: 10,
        quote: 'i <= n',
        citation: 'verified',
        severity: 'critical',
        title: 'Reads past the end',
        detail: 'Second.',
        foundBy: ['opencode', 'codex'],
        alsoSaid: [
          {
            member: 'codex',
            severity: 'critical',
            title: 'Off by one',
            detail: 'First.',
            line: 10,
            citation: 'not_found',
          },
        ],
      },
    ]);
  });

  it('keeps the same words apart in another file, far away, or from one reviewer', () => {
    const count = (member: string, more: Partial<CheckedFinding>) =>
      mergeFindings([finding('codex', 'Missing await'), finding(member, 'Missing await', more)]).length;
    expect(count('opencode', { line: 12 })).toBe(1);
    expect(count('opencode', { file: 'b.js' })).toBe(2);
    expect(count('opencode', { line: 40 })).toBe(2);
    expect(count('opencode', { line: 40, citation: 'not_found' })).toBe(1);
    expect(count('codex', { line: 11 })).toBe(2);
  });

  it('pairs each finding with its closest match', () => {
    const at = (member: string, line: number) => finding(member, 'Missing await', { line });
    const merged = mergeFindings([at('codex', 10), at('codex', 11), at('opencode', 11), at('opencode', 10)]);
    expect(merged.map(({ line, alsoSaid }) => [line, alsoSaid?.[0].line])).toEqual([
      [10, 10],
      [11, 11],
    ]);
  });

  it('loses nothing, and orders by severity and then agreement', () => {
    const any = fc.record({
      member: fc.constantFrom('codex', 'opencode', 'claude'),
      title: fc.constantFrom('Off by one', 'Past the end', 'SQL injection', 'Bad name'),
      line: fc.option(fc.integer({ min: 1, max: 15 })),
      severity: fc.constantFrom(...SEVERITIES),
    });
    fc.assert(
      fc.property(fc.array(any, { maxLength: 20 }), (list) => {
        const merged = mergeFindings(list.map((more, index) => finding('', ` | ${index}`, more)));
        const details = merged.flatMap((each) => [each, ...(each.alsoSaid ?? [])].map(({ detail }) => Number(detail)));
        expect(details.sort((a, b) => a - b)).toEqual([...list.keys()]);
        for (const { foundBy } of merged) expect(new Set(foundBy).size).toBe(foundBy.length);
        const keys = merged.map(({ severity, foundBy }) => SEVERITIES.indexOf(severity) * 10 - foundBy.length);
        expect(keys).toEqual(keys.toSorted((a, b) => a - b));
      }),
      { seed: 1, numRuns: 200 },
    );
  });
});
