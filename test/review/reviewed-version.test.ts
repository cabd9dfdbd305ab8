import { existsSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { lacks } from '../support/capabilities.js';
import { createWorkbench, type ModelRequest } from '../support/workbench.js';
import { commitAll } from './inspect.js';

const AGENTS = ['codex', 'opencode', 'claude'];
const review = (findings: object[] = []) => ({ text: JSON.stringify({ verdict: 'approve', summary: 'S', findings }) });
const copyIn = ({ prompt }: ModelRequest) => /which lies at (.*?)\. A path/.exec(prompt)?.[1];
const FINDING = { line: 1, title: 'Wrong', detail: 'It is wrong.', severity: 'high' };

describe('the version that a review reads', () => {
  it.skipIf(lacks('confinedCodex'))(
    'is a copy that keeps the denials and the roots, in sessions that go on',
    async () => {
      const bench = await createWorkbench();
      for (const path of ['app/private/key.txt', 'app/open/key.txt', 'other/key.txt'])
        bench.write(path, `TEXT OF ${path}\n`);
      commitAll(bench);
      const cwd = join(bench.repo, 'app');
      bench.write('app/b.txt', 'the staged line\n');
      bench.git('add', '.');
      bench.write('app/b.txt', 'the unstaged line\n');
      bench.configure({
        codex: `default_permissions = "mine"\n[permissions.mine.filesystem]\n":root" = "read"\n${JSON.stringify(join(cwd, 'private'))} = "deny"\n`,
        opencode: { permission: { read: { '*': 'allow', 'app/private/*': 'deny' } } },
        claude: { permissions: { deny: ['Read(./private/**)'] } },
      });
      const paths = ['app/b.txt', 'app/open/key.txt', 'app/private/key.txt', 'other/key.txt'];
      bench.model.play((turn) => {
        const copy = copyIn(turn);
        if (copy === undefined) return { text: 'Continued.' };
        const path = paths[turn.toolResults.length];
        if (path) return { read: join(copy, path) };
        return review([{ ...FINDING, file: join(copy, 'app/b.txt'), quote: 'the staged line' }]);
      });
      const before = bench.treeHash(bench.repo);
      const hub = await bench.startHub({ AGENT_ALLOWED_ROOTS: cwd });
      const result = await hub.call('agent_review', { cwd, scope: 'staged', agents: AGENTS, verify: 'none' });

      expect(result.findings).toMatchObject([{ file: 'b.txt', citation: 'verified', foundBy: AGENTS }]);
      expect(existsSync(copyIn(bench.model.turns[0])!)).toBe(false);
      expect(bench.treeHash(bench.repo)).toBe(before);
      for (const { member: agent, sessionId } of result.reviewers) {
        const lastTurn = () => bench.model.turns.findLast((turn) => turn.agent === agent)!;
        const read = lastTurn().toolResults.join('\n');
        expect(read.match(/the \w+ line|TEXT OF \S+/g), agent).toEqual(['the staged line', 'TEXT OF app/open/key.txt']);
        const next = await hub.call('agent_run', { agent, cwd, session_id: sessionId, prompt: 'Why?' });
        expect(next, agent).toMatchObject({ ok: true, sessionId });
        expect(JSON.stringify(lastTurn().body), agent).toContain('the staged line');
      }
    },
  );

  it('is the checkout while that has just those files', async () => {
    const bench = await createWorkbench();
    bench.write('.gitignore', 'ignored.txt\n');
    commitAll(bench);
    bench.write('ignored.txt', 'x');
    let copied: string[] | undefined;
    bench.model.play((turn) => {
      const copy = copyIn(turn);
      copied = copy === undefined ? undefined : readdirSync(copy).sort();
      return review();
    });
    const hub = await bench.startHub();
    const args = { cwd: bench.repo, scope: 'commit', agents: ['claude'], verify: 'none' };
    expect(await hub.call('agent_review', args)).toMatchObject({ ok: true });
    expect(copied).toBeUndefined();

    bench.write('untracked.txt', 'x');
    await hub.call('agent_review', args);
    expect(copied).toEqual(['.git', '.gitignore', 'a.txt']);
  });

  it("is a range's last commit, or a run's files, although neither is checked out", async () => {
    const bench = await createWorkbench();
    for (const text of ['of the range', 'of HEAD']) {
      bench.write('a.txt', text);
      commitAll(bench);
    }
    const seen: string[] = [];
    bench.model.play((turn) => {
      const file = join(copyIn(turn)!, 'a.txt');
      if (turn.prompt.includes('<diff>')) seen.push(readFileSync(file, 'utf8'));
      else bench.write(file, 'of the run');
      return review();
    });
    const hub = await bench.startHub({ AGENT_ALLOW_WRITE: 'true' });
    const write = { agent: 'claude', cwd: bench.repo, prompt: 'Go.', mode: 'workspace_write', isolation: 'worktree' };
    const { runId } = await hub.call('agent_run', write);
    for (const [scope, ref] of Object.entries({ range: 'HEAD~2..HEAD~1', run: runId }))
      await hub.call('agent_review', { cwd: bench.repo, scope, ref, agents: ['claude'], verify: 'none' });
    expect(seen).toEqual(['of the range', 'of the run']);
  });

  it.skipIf(lacks('bubblewrap'))(
    "is where a prover starts, with the base's setup and includes, and its patch applies",
    async () => {
      const bench = await createWorkbench();
      bench.write('.gitattributes', 'sum.txt eol=crlf\n');
      bench.write('.gitignore', 'of-*\n');
      bench.write('.agent-hub.toml', 'setup = "touch of-base-setup"\ninclude = ["of-base"]\n');
      bench.write('removed.txt', 'x');
      commitAll(bench);
      bench.write('.agent-hub.toml', 'setup = "touch of-change-setup"\ninclude = ["of-change"]\n');
      const lines = (first: string, last: string, end: string) => [first, 'b', 'c', 'd', last, ''].join(end);
      bench.write('sum.txt', lines('wrong', 'e', '\r\n'));
      commitAll(bench);
      bench.write('sum.txt', lines('wrong', 'later', '\r\n'));
      for (const name of ['of-base', 'of-change', 'untracked.txt']) bench.write(name, 'x');
      rmSync(join(bench.repo, 'removed.txt'));

      let start = {};
      bench.model.play((turn) => {
        if (turn.prompt.includes('<findings>')) return { text: '{"verdicts": []}' };
        if (!turn.prompt.includes('<prove>')) return review([{ ...FINDING, file: 'sum.txt', quote: 'wrong' }]);
        const copy = copyIn(turn)!;
        const names = readdirSync(copy).filter((name) => !name.startsWith('.'));
        start = { names: names.sort(), text: readFileSync(join(copy, 'sum.txt'), 'utf8') };
        bench.write(join(copy, 'sum.txt'), lines('right', 'e', '\n'));
        bench.write(join(copy, 'sum.test.sh'), 'grep right sum.txt\n');
        return { text: JSON.stringify({ command: 'sh sum.test.sh', tests: ['sum.test.sh'] }) };
      });
      const hub = await bench.startHub({ AGENT_ALLOW_WRITE: 'true' });
      const args = { cwd: bench.repo, scope: 'commit', agents: ['claude'], verify: 'prove' };
      const { findings } = await hub.call('agent_review', args);

      expect(findings).toMatchObject([{ standing: 'proven' }]);
      const names = ['a.txt', 'of-base', 'of-base-setup', 'removed.txt', 'sum.txt'];
      expect(start).toEqual({ names, text: lines('wrong', 'e', '\n') });
      expect(await hub.call('agent_apply', { run_id: findings[0].proof.runId })).toMatchObject({ ok: true });
      expect(readFileSync(join(bench.repo, 'sum.txt'), 'utf8')).toBe(lines('right', 'later', '\r\n'));
    },
  );
});
