import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { done, withPrivateEtc } from '../matrix/marks.js';
import { lacks } from '../support/capabilities.js';
import { WRITE } from '../support/fake.js';
import { leftOutIn, OVERSIZED } from '../support/left-out.js';
import { createWorkbench } from '../support/workbench.js';

const marksIn = (text) => [...new Set(text.match(/(?<=MARK_)[A-Z]+/g))].sort();
const sorted = (names) => names.split(' ').sort();

/** The marks that the model was shown since the last look. A review's own prompt quotes the rules of its base. */
function takeMarks({ model }) {
  const turns = model.turns.splice(0);
  const quoted = JSON.stringify(turns[0].prompt).slice(1, -1);
  return marksIn(JSON.stringify(turns.map(({ body }) => body)).replaceAll(quoted, ''));
}

async function benchWith(files) {
  const bench = await createWorkbench();
  for (const [path, text] of Object.entries<string>(files)) bench.write(path.replace('~', bench.home), text);
  const link = (path, target) => {
    mkdirSync(join(bench.repo, path, '..'), { recursive: true });
    symlinkSync(join(bench.repo, target), join(bench.repo, path));
  };
  const commit = () => (bench.git('add', '.'), bench.git('commit', '-qm', 'Add instructions'));
  const hub = await bench.startHub({ AGENT_ALLOW_WRITE: 'true' });
  let warnings;
  const run = async (agent, more = {}) => {
    const result = await hub.call('agent_run', { agent, cwd: bench.repo, prompt: 'Go', ...more });
    expect(result).toMatchObject({ ok: true });
    warnings = result.warnings;
    return takeMarks(bench);
  };
  const byHand = async (agent, args, cwd = bench.repo) => {
    await bench.runCli(agent, args, { input: 'Go', cwd });
    return takeMarks(bench);
  };
  const review = async (agent, steps) => {
    bench.write('a.txt', 'beta\n');
    bench.model.play([...steps, { text: '{"summary": "Fine.", "findings": []}' }]);
    await hub.call('agent_review', { cwd: bench.repo, agents: [agent], verify: 'none' });
    return takeMarks(bench);
  };
  return { ...bench, link, commit, run, byHand, review, leftOut: () => leftOutIn(warnings, bench.repo) };
}

describe.skipIf(lacks('symlinks'))('the instructions that a real CLI has by hand', () => {
  test('reach Claude Code, less what is outside, secret, denied or too large, which is named', async () => {
    const bench = await benchWith({
      '~/.claude/CLAUDE.md': 'MARK_USER',
      '~/.claude/rules/mine.md': 'MARK_USERRULE',
      '../CLAUDE.md': 'MARK_ABOVE',
      '../outside/far.md': 'MARK_OUTSIDE',
      'CLAUDE.md':
        '\uFEFFMARK_TOP\r\n@docs/a\\ b.md#part `@docs/code.md` @../outside/far.md @private.md @secrets.txt @big.md @notes.md @someone @docs\r\n\r\n<!-- MARK_COMMENT -->\r\n',
      'docs/a b.md': `MARK_IMPORT @../CLAUDE.md\n${'A long rule.\n'.repeat(11_000)}`,
      'docs/code.md': 'MARK_CODE',
      'private.md': 'MARK_DENIED',
      'secrets.txt': 'MARK_SECRET',
      'big.md': `MARK_BIG\n${OVERSIZED}`,
      '.gitignore': 'CLAUDE.local.md\nnotes.md\nignored.md',
      'notes.md': 'MARK_NOTES',
      '.claude/rules/ignored.md': 'MARK_IGNORED',
      'CLAUDE.local.md': 'MARK_LOCAL',
      'AGENTS.md': 'MARK_AGENTS',
      '.claude/CLAUDE.md': 'MARK_DOT',
      '.claude/rules/deep/rule.md': 'MARK_RULE',
      '.claude/rules/old.md': 'MARK_EXCLUDED',
      '.claude/settings.json': '{"permissions": {"deny": ["Read(/private.md)"]}, "claudeMdExcludes": ["**/old.md"]}',
      'sub/CLAUDE.md': 'MARK_NESTED',
      'sub/b.txt': 'b',
    });
    bench.link('linked/CLAUDE.md', '../outside/far.md');
    bench.commit();
    const expected = 'USER USERRULE TOP IMPORT LOCAL DOT RULE NESTED NOTES IGNORED';
    const leftOut = [
      expect.stringMatching(/^big.md: .* 256 KB/),
      expect.stringMatching(/^..\/CLAUDE.md, ..\/outside\/far.md: .* outside the allowed roots/),
      expect.stringMatching(/^secrets.txt: .* secrets/),
      expect.stringMatching(/^private.md: .* rules deny/),
    ];
    bench.model.play([{ read: join(bench.repo, 'sub/b.txt') }, done]);
    expect(await bench.byHand('claude', ['-p']), 'control').toEqual(sorted(`${expected} ABOVE SECRET BIG`));
    expect(await bench.run('claude')).toEqual(sorted(expected));
    expect(bench.leftOut()).toEqual(leftOut);
    const inCopy = { cwd: join(bench.repo, 'sub'), ...WRITE, isolation: 'worktree' };
    expect(await bench.run('claude', inCopy)).toEqual(sorted(expected));
    expect(bench.leftOut()).toEqual(leftOut);
    expect(await bench.review('claude', [])).toEqual(['USER', 'USERRULE']);
  });

  test.skipIf(lacks('bubblewrap'))("include the organisation's for Claude Code", async () => {
    const bench = await createWorkbench();
    const machine = withPrivateEtc(bench, { 'claude-code/CLAUDE.md': 'MARK_MANAGED' });
    await machine.hub('claude', { AGENT_SANDBOX: 'off' });
    expect(takeMarks(bench)).toEqual(['MANAGED']);
  });

  test('are in AGENTS.md for Claude Code where there is no CLAUDE.md, and for Codex', async () => {
    const bench = await benchWith({ 'AGENTS.md': 'MARK_TOP', 'sub/AGENTS.md': 'MARK_SUB' });
    // A worktree must also get a file that git ignores.
    bench.write('.git/info/exclude', '/AGENTS.md\n');
    bench.commit();
    const cwd = join(bench.repo, 'sub');
    for (const [agent, args] of Object.entries({ claude: ['-p'], codex: ['exec', '-'] })) {
      expect(await bench.byHand(agent, args, cwd), 'control').toEqual(['SUB', 'TOP']);
      for (const mode of [{}, WRITE, { ...WRITE, isolation: 'worktree' }])
        expect(await bench.run(agent, { cwd, ...mode }), agent).toEqual(['SUB', 'TOP']);
    }
  });

  test('reach OpenCode, less what is outside, secret, denied or too large, which is named', async () => {
    const config = {
      instructions: ['docs/**/*.md', 'secrets.txt', '../outside/far.md', '{x,y}.md'],
      permission: { read: { '*private*': 'deny' } },
    };
    const bench = await benchWith({
      '~/.claude/CLAUDE.md': 'MARK_USER',
      '~/notes/mine.md': 'MARK_NOTES',
      '../outside/far.md': 'MARK_OUTSIDE',
      '../outside/linked.md': 'MARK_LINKED',
      'opencode.json': JSON.stringify(config),
      'AGENTS.md': 'MARK_TOP',
      'CLAUDE.md': 'MARK_CLAUDE',
      'STYLE.md': 'MARK_STYLE',
      'docs/deep/rule.md': 'MARK_GLOB',
      'docs/big.md': `MARK_BIG\n${OVERSIZED}`,
      'docs/private.md': 'MARK_DENIED',
      'secrets.txt': 'MARK_SECRET',
      'private.md': 'MARK_HIDDEN',
      'sub/AGENTS.md': 'MARK_NESTED',
      'sub/one/two/b.txt': 'b',
      'other/AGENTS.md': 'MARK_UNVISITED',
    });
    bench.configure({ opencode: { instructions: ['~/notes/*.md', 'STYLE.md'] } });
    bench.link('sub/one/AGENTS.md', '../outside/linked.md');
    bench.link('sub/one/two/AGENTS.md', 'private.md');
    bench.commit();
    const expected = 'USER NOTES TOP STYLE GLOB NESTED';
    const read = { read: join(bench.repo, 'sub/one/two/b.txt') };
    bench.model.play([read, done]);
    expect(await bench.byHand('opencode', ['run', '--title', 't']), 'control').toEqual(
      sorted(`${expected} OUTSIDE LINKED DENIED HIDDEN SECRET BIG`),
    );
    bench.model.play([{ read: 'sub/one/two/b.txt' }, done]);
    expect(await bench.run('opencode', { ...WRITE, isolation: 'worktree' })).toEqual(sorted(expected));
    expect(bench.leftOut()).toEqual([
      // The guard finds the first two during the turn.
      expect.stringMatching(/^sub\/one\/AGENTS.md: .* outside the allowed roots/),
      expect.stringMatching(/^sub\/one\/two\/AGENTS.md: .* rules deny/),
      expect.stringMatching(/^docs\/big.md: .* 256 KB/),
      expect.stringMatching(/^..\/outside\/far.md: .* outside the allowed roots/),
      expect.stringMatching(/^secrets.txt: .* secrets/),
      expect.stringMatching(/^docs\/private.md: .* rules deny/),
      expect.stringMatching(/^{x,y}.md: .* does not expand/),
    ]);
    expect(await bench.review('opencode', [{ read: 'sub/one/two/b.txt' }])).toEqual(['NOTES', 'USER']);
  });
});
