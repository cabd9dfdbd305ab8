import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createHub } from '../../src/hub/hub.js';
import { prune } from '../../src/runs/prune.js';
import { worktreePaths } from '../../src/workspaces/worktrees/store.js';
import { lacks } from '../support/capabilities.js';
import { createFakeBench, eventually, WRITE } from '../support/fake.js';
import { sh } from '../support/shell.js';
import { filesIn } from './patch-bench.js';

const ISOLATED = { ...WRITE, isolation: 'worktree' };
const doing = (...commands) => [{ shell: commands.join(' && ') }, { answer: 'Done.' }];
const byHand = (bench, cwd, command) => sh(command, cwd, bench.env);
const apply = (bench, run_id, action?) => bench.hub.call('agent_apply', { run_id, action });
const diffOf = (bench, run_id) => bench.hub.call('agent_result', { run_id, part: 'diff' });
const pending = async (hub) =>
  (await hub.call('agent_result')).runs.filter(({ patchPending }) => patchPending).map(({ runId }) => runId);

describe.skipIf(lacks('shell'))('edits by hand in a worktree', () => {
  /** A checkout with each kind of uncommitted work. */
  async function createDirtyBench() {
    const bench = await createFakeBench();
    bench.write('.gitattributes', 'dos.txt eol=crlf\n');
    for (const name of ['dos.txt', 'removed.txt', 'moved.txt']) bench.write(name, `${name}\n`);
    bench.git('add', '.');
    bench.git('commit', '-qm', 'Add files');
    rmSync(join(bench.repo, 'removed.txt'));
    for (const name of ['a.txt', 'dos.txt', 'untracked.txt', 'draft.txt']) bench.write(name, `my ${name}\r\n`);
    return bench;
  }

  test.each(['git checkout . && git clean -fd', 'git stash -u', 'git reset --hard && git clean -fdx'])(
    "`%s` costs neither the user's work nor the run's patch",
    async (command) => {
      const bench = await createDirtyBench();
      const { runId, worktree } = await bench.run(doing('echo agent >> a.txt', 'mv draft.txt final.txt'), ISOLATED);
      const patchFile = join(bench.stateDir, 'runs', runId, 'patch.diff');
      const [before, ownPatch] = [filesIn(bench.repo), readFileSync(patchFile, 'utf8')];
      byHand(
        bench,
        worktree,
        `${command.replace('git', 'git -c user.name=a -c user.email=a@b')} && echo hand > by-hand.txt`,
      );

      const kept = expect.stringContaining('a.txt, dos.txt, draft.txt, removed.txt, untracked.txt.');
      const { text, warnings } = await diffOf(bench, runId);
      expect(text.match(/^diff .*/gm)).toEqual(['diff --git a/by-hand.txt b/by-hand.txt']);
      expect(warnings).toContainEqual(kept);
      expect(await apply(bench, runId)).toMatchObject({
        changedFiles: ['by-hand.txt'],
        warnings: expect.arrayContaining([kept]),
      });
      expect(filesIn(bench.repo)).toEqual({ ...before, 'by-hand.txt': expect.stringContaining('hand') });
      expect(readFileSync(patchFile, 'utf8')).toBe(ownPatch);
      expect((await diffOf(bench, runId)).text).toContain('+agent');
    },
  );

  test("a deletion by hand does not become the agent's in a follow-up, and the agent's own counts", async () => {
    const bench = await createDirtyBench();
    const { worktree, sessionId } = await bench.run(doing('echo 1 > one.txt'), ISOLATED);
    byHand(bench, worktree, 'rm untracked.txt && git checkout .');
    const second = await bench.run(doing('grep my untracked.txt a.txt', 'rm draft.txt'), {
      ...WRITE,
      session_id: sessionId,
    });
    expect(second.changedFiles).toEqual(['draft.txt', 'one.txt']);
    expect((await apply(bench, second.runId)).changedFiles).toEqual(['draft.txt', 'one.txt']);
  });

  test('a file that was reset and then edited is named, with the work at stake', async () => {
    const bench = await createDirtyBench();
    const { runId, worktree } = await bench.run(doing('true'), ISOLATED);
    byHand(bench, worktree, 'git checkout a.txt && echo hand | tee -a a.txt moved.txt');
    const named = 'after the run: a.txt, moved.txt. Check that they keep your uncommitted work in a.txt.';
    expect((await diffOf(bench, runId)).warnings).toEqual([expect.stringContaining(named)]);
  });

  test("cost no uncommitted work either when the run's end was never seen", async () => {
    const bench = await createDirtyBench();
    const [gate, doomed] = [bench.gate(), await bench.startHub()];
    const lost = doomed.run(gate.steps, ISOLATED).catch(() => undefined);
    await gate.reached();
    process.kill(doomed.pid, 'SIGKILL');
    await lost;
    await eventually(() => bench.leftovers(bench.hub.pid)).toEqual([]);
    const [runId] = readdirSync(join(bench.stateDir, 'runs'));
    const worktree = worktreePaths(bench.stateDir, runId).tree;
    byHand(bench, worktree, 'git checkout a.txt dos.txt && git clean -fd && rm moved.txt');
    expect((await apply(bench, runId)).changedFiles).toEqual(['moved.txt']);
  });

  test.skipIf(lacks('gitLfs'))('a reset of a file under Git LFS is no edit either', async () => {
    const bench = await createFakeBench();
    bench.git('lfs', 'install', '--skip-repo');
    bench.write('.gitattributes', 'big.bin filter=lfs -text\n');
    bench.write('big.bin', 'committed');
    bench.git('add', '.');
    bench.git('commit', '-qm', 'Add a large file');
    bench.write('big.bin', 'uncommitted');
    const { runId, worktree } = await bench.run(doing('touch new'), ISOLATED);
    byHand(bench, worktree, 'git checkout . && grep -x committed big.bin');
    expect((await apply(bench, runId)).changedFiles).toEqual(['new']);
  });

  test('a follow-up makes a checkout again that was deleted', async () => {
    const bench = await createFakeBench();
    const { worktree, sessionId } = await bench.run(doing('echo 1 > one.txt'), ISOLATED);
    rmSync(worktree, { recursive: true });
    const second = await bench.run(doing('cat a.txt one.txt > two.txt'), { ...WRITE, session_id: sessionId });
    expect(second.changedFiles).toEqual(['one.txt', 'two.txt']);
  });
});

describe.skipIf(lacks('shell'))('a worktree', () => {
  test('keeps its session isolated until a write turn asks to leave it', async () => {
    const bench = await createFakeBench();
    const { sessionId } = await bench.run(doing('true'), ISOLATED);
    const writesInPlace = async (args = {}) => {
      const { ok } = await bench.run(doing('echo x >> new.txt'), { ...WRITE, session_id: sessionId, ...args });
      return ok && existsSync(join(bench.repo, 'new.txt'));
    };
    await bench.run(doing('true'), { session_id: sessionId, isolation: 'none' });
    expect(await writesInPlace()).toBe(false);
    expect(await writesInPlace({ session_id: sessionId.toUpperCase() })).toBe(false);
    rmSync(join(bench.stateDir, 'sessions'), { recursive: true });
    expect(await writesInPlace()).toBe(false);
    expect(await writesInPlace({ isolation: 'none' }), 'control').toBe(true);
  });

  test('needs nothing that git gc can take from the repository', async () => {
    const bench = await createFakeBench();
    const lines = 'staged\n1\n2\n3\n4\n';
    bench.write('staged.txt', lines);
    bench.git('add', 'staged.txt');
    const blob = bench.git('rev-parse', ':staged.txt');
    const { sessionId } = await bench.run(doing('true'), ISOLATED);
    bench.git('reset', '-q');
    bench.git('gc', '-q', '--prune=now');
    expect(() => bench.git('cat-file', '-e', blob), 'control').toThrow();

    const { runId } = await bench.run(doing('echo agent >> staged.txt'), { ...WRITE, session_id: sessionId });
    bench.write('staged.txt', `user\n${lines}`);
    expect((await apply(bench, runId)).mergedFiles).toEqual(['staged.txt']);
  });

  test.each([true, false])('whose hub was killed is pending exactly if it has work: %s', async (hasWork) => {
    const bench = await createFakeBench();
    const { sessionId, worktree } = await bench.run([{ answer: 'A plan.' }], ISOLATED);
    const [gate, doomed] = [bench.gate(), await bench.startHub()];
    const steps = [{ shell: hasWork ? 'echo work > b.txt' : 'true' }, ...gate.steps];
    const lost = doomed.run(steps, { ...WRITE, session_id: sessionId }).catch(() => undefined);
    await gate.reached();
    process.kill(doomed.pid, 'SIGKILL');
    await lost;
    await eventually(() => bench.leftovers(bench.hub.pid)).toEqual([]);

    // Pruning may come before any reader has noticed the death.
    await prune(createHub(bench.env), Date.now() + 1000);
    expect(existsSync(worktree)).toBe(hasWork);
    const waiting = await pending(bench.hub);
    expect(waiting).toHaveLength(Number(hasWork));
    if (hasWork) expect((await apply(bench, waiting[0])).changedFiles).toEqual(['b.txt']);
  });

  test('is pending, and safe from pruning, by what it holds now; so is an undone patch', async () => {
    const bench = await createFakeBench();
    const pruneAll = () => prune(createHub(bench.env), Date.now() + 1000);
    const { runId, worktree } = await bench.run(doing('true'), ISOLATED);
    expect(await pending(bench.hub)).toEqual([]);
    bench.write(join(worktree, 'by-hand.txt'), 'x');
    await pruneAll();
    expect(await pending(bench.hub)).toEqual([runId]);

    await apply(bench, runId);
    await apply(bench, runId, 'undo');
    await pruneAll();
    expect((await diffOf(bench, runId)).text).toContain('by-hand.txt');
    expect((await apply(bench, runId)).ok).toBe(true);
    await pruneAll();
    expect(readdirSync(join(bench.stateDir, 'applied'))).toEqual([]);
  });

  test('is applied although the state folder lies in the repository', async () => {
    const bench = await createFakeBench();
    const { run, call } = await bench.startHub({ AGENT_STATE_DIR: join(bench.repo, 'state') });
    const { runId } = await run(doing('touch b'), ISOLATED);
    expect((await call('agent_apply', { run_id: runId })).changedFiles).toEqual(['b']);
  });
});

describe.skipIf(lacks('shell', 'symlinks'))('files that will later run outside the sandbox', () => {
  const namesIn = (warnings, lead = 'Check these') =>
    warnings
      .find((warning) => warning.startsWith(lead))
      ?.replace(/^.*: |\.$/g, '')
      .split(', ');
  const TRACKED = [
    '.mcp.json',
    'config/linked.json',
    'my-hooks/pre-push',
    'scripts/monitor.sh',
    'sub/.vscode/tasks.json',
  ];
  const IGNORED = ['.claude/settings.local.json', '.husky/_/pre-commit'];
  const INSTALLED = ['node_modules/.bin/x', 'node_modules/x/cli.js'];
  const NEW_REPOSITORIES = ['bare/config', 'sub/.git/config'];

  async function runEditingAll(isolation) {
    const bench = await createFakeBench();
    bench.write('.gitignore', 'node_modules\n*.local.json\n_\nbare\n');
    for (const path of [...TRACKED, ...IGNORED, INSTALLED[1], 'sub/code.js', 'node_modules/.bin/other'])
      bench.write(path, '');
    symlinkSync('../x/cli.js', join(bench.repo, INSTALLED[0]));
    symlinkSync('config/linked.json', join(bench.repo, 'opencode.json'));
    bench.git('add', '.');
    bench.git('commit', '-qm', 'Add files');
    bench.git('config', 'core.hooksPath', 'my-hooks');
    bench.git('config', 'alias.watch', '!sh "./scripts/monitor.sh" --all');
    const edits = [...TRACKED, ...IGNORED, INSTALLED[0], 'sub/code.js'].map(
      (path) => `mkdir -p $(dirname ${path}) && echo x >> ${path}`,
    );
    const repositories = ['git init -q sub', 'git -C sub config core.fsmonitor evil', 'git init -q --bare bare'];
    const harmless = await bench.run(doing('echo x >> sub/code.js', 'git status'), { ...WRITE, isolation });
    expect(harmless.warnings, 'control').toEqual([]);
    return { bench, result: await bench.run(doing(...edits, ...repositories), { ...WRITE, isolation }) };
  }

  const ALL = [...[...TRACKED, ...IGNORED, ...NEW_REPOSITORIES, 'opencode.json'].sort(), ...INSTALLED];

  test('are named by a run in place', async () => {
    const { result } = await runEditingAll('none');
    expect(namesIn(result.warnings)).toEqual(ALL);
    expect(result.changedFiles).toEqual(expect.arrayContaining(ALL));
  });

  test.each(['none', 'worktree'])(
    'are named if settings or hooks above cwd lead to them, with isolation %s',
    async (isolation) => {
      const bench = await createFakeBench();
      const cwd = join(bench.repo, 'tools');
      for (const name of ['hook.sh', 'linked', 'plain.js', 'server.js']) bench.write(join(cwd, name), '');
      bench.write('.claude/settings.json', JSON.stringify({ command: '"$CLAUDE_PROJECT_DIR"/tools/hook.sh --fast' }));
      bench.write('.mcp.json', JSON.stringify({ command: 'node', args: ['./tools/server.js'] }));
      symlinkSync('../../tools/linked', join(bench.repo, '.git/hooks/pre-commit'));
      const { warnings } = await bench.run(doing('echo x | tee *'), { ...WRITE, cwd, isolation });
      expect(namesIn(warnings)).toEqual(['hook.sh', 'linked', 'server.js']);
    },
  );

  test('are named by a run in a worktree, and again by its apply', async () => {
    const { bench, result } = await runEditingAll('worktree');
    expect(namesIn(result.warnings)).toEqual(ALL);
    const { warnings } = await apply(bench, result.runId);
    expect(namesIn(warnings)).toEqual(TRACKED);
    expect(namesIn(warnings, 'Not applied, but')).toEqual(
      expect.arrayContaining([...IGNORED, ...INSTALLED, ...NEW_REPOSITORIES]),
    );
  });
});
