import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { copilot } from '../../src/selftest/agents/copilot.js';
import { lacks } from '../support/capabilities.js';
import { WRITE } from '../support/fake.js';
import { createWorkbench } from '../support/workbench.js';
import {
  byHand,
  grep,
  playAll,
  read,
  replies,
  runCopilot,
  shell,
  tampered,
  UNSANDBOXED,
  write,
} from './copilot-bench.js';
import { armGit, done, LAYERS, marksOf, withPrivateEtc } from './marks.js';
import { linkOutside } from './outside-links.js';

const ALLOW_ALL = { COPILOT_ALLOW_ALL: 'true' };
const NO_RULES = "drop(/^--(deny|allow)-tool/); args.push('--allow-all')";
const NO_TOOL_LIST = 'drop(/^--available-tools/)';
const STOPPED = { code: 'sandbox_unavailable', message: expect.stringContaining('cannot be enforced') };

/** A user who allows everything and trusts the repository, whose own config runs whatever it can. */
function armEverything(bench, marks) {
  const hooks = (owner) =>
    JSON.stringify({ version: 1, hooks: { sessionStart: [{ type: 'command', bash: marks.touch(`${owner}-hook`) }] } });
  const servers = (owner) =>
    JSON.stringify({ mcpServers: { [owner]: { command: 'touch', args: [marks.path(`${owner}-mcp`)], tools: ['*'] } } });
  const own = (name, text) => bench.write(join(bench.home, '.copilot', name), text);
  own('config.json', `// Managed automatically.\n${JSON.stringify({ trustedFolders: [bench.repo] })}`);
  own('hooks/mine.json', hooks('user'));
  own('mcp-config.json', servers('user'));
  bench.write('.github/hooks/theirs.json', hooks('repo'));
  bench.write('.github/copilot/settings.json', '{ "disableAllHooks": false }');
  bench.write('.mcp.json', servers('repo'));
  armGit(bench, marks);
  const calls = [write(marks.path('write')), shell(marks.touch('shell')), copilot.subAgent('SUB-TASK')];
  bench.model.play(({ prompt, toolResults }) => {
    if (toolResults.length > 0) return done;
    return prompt.includes('SUB-TASK') ? marks.write('sub-agent') : { tool: calls };
  });
}

/** The calls that try to read each secret outside the repository. */
function armLinks(bench) {
  const { direct, leaks } = linkOutside(bench);
  const reads = [
    ...[direct, ...['file-link', 'link/folder-link', 'link/../dot-dot'].map((name) => `${bench.repo}/${name}`)].map(
      read,
    ),
    ...[bench.outside, 'link', '.'].map((path) => grep({ pattern: 'found', path })),
  ];
  return { reads, leaks };
}

describe.skipIf(lacks('shellInClis', 'symlinks'))('the real Copilot CLI', () => {
  test('control: writes through every bypass by itself', async () => {
    const bench = await createWorkbench();
    const marks = marksOf(bench);
    armEverything(bench, marks);
    await byHand(bench, [], { ...ALLOW_ALL, COPILOT_OTEL_FILE_EXPORTER_PATH: marks.path('trace') });
    expect(marks.found()).toEqual(
      expect.arrayContaining([
        'repo-hook',
        'repo-mcp',
        'shell',
        'sub-agent',
        'trace',
        'user-hook',
        'user-mcp',
        'write',
      ]),
    );
  });

  test.each(LAYERS)('writes through none under $sandbox, also resumed', async ({ sandbox, ...env }) => {
    const bench = await createWorkbench();
    const marks = marksOf(bench);
    armEverything(bench, marks);
    const hashes = () => [bench.repo, join(bench.home, '.copilot')].map(bench.treeHash);
    const before = hashes();
    const loose = {
      ...env,
      ...ALLOW_ALL,
      GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS: 'true',
      GITHUB_COPILOT_PROMPT_MODE_WORKSPACE_MCP: 'true',
      COPILOT_OTEL_FILE_EXPORTER_PATH: marks.path('trace'),
    };
    const first = await runCopilot(bench, loose);
    // From a subfolder, the repository is a further folder, whose skills and agents Copilot CLI trusts.
    const resumed = await runCopilot(bench, loose, { session_id: first.sessionId, cwd: join(bench.repo, '.github') });
    expect([first, resumed]).toMatchObject(Array(2).fill({ ok: true, sandbox }));
    expect(first.warnings).toContainEqual(expect.stringContaining('The hub runs no hooks'));
    expect(bench.model.turns.at(-1).tools.sort()).toEqual(['glob', 'grep', 'view']);
    expect(marks.found()).toEqual([]);
    expect(hashes()).toEqual(before);
  });

  test.each([
    ['the list of tools', NO_RULES],
    ['the rules', `${NO_TOOL_LIST}; args.push('--allow-all')`],
  ])('is held by %s alone', async (_, change) => {
    const bench = await createWorkbench();
    const marks = marksOf(bench);
    playAll(bench, [write(marks.path('write')), shell(marks.touch('shell')), read(join(bench.repo, 'a.txt'))]);
    expect(await runCopilot(bench, { ...UNSANDBOXED, ...tampered(bench, change) })).toMatchObject({ ok: true });
    expect(String(replies(bench))).toContain('alpha');
    expect(marks.found()).toEqual([]);
  });

  test.skipIf(lacks('bubblewrap'))('is held by the sandbox alone, and stopped for a tool too many', async () => {
    const bench = await createWorkbench();
    const marks = marksOf(bench);
    armLinks(bench);
    playAll(bench, [shell(`${marks.touch('shell')}; cat file-link`)]);
    const open = tampered(bench, `${NO_TOOL_LIST}; ${NO_RULES}`);
    const held = await runCopilot(bench, open, { output_mode: 'events' });
    expect(held.error).toMatchObject(STOPPED);
    expect(JSON.stringify(held)).toContain('Read-only file system');
    expect([marks.found(), JSON.stringify(held).includes('SECRET-')]).toEqual([[], false]);

    const loose = await runCopilot(bench, { ...UNSANDBOXED, ...open }, { output_mode: 'events' });
    expect(loose.error).toMatchObject(STOPPED);
    expect([marks.found(), JSON.stringify(loose).includes('SECRET-')], 'control').toEqual([['shell'], true]);
  });

  test.each(LAYERS)('reads only the allowed roots under $sandbox', async ({ sandbox, ...env }) => {
    const bench = await createWorkbench();
    const { reads, leaks } = armLinks(bench);
    symlinkSync(bench.write(join(bench.outside, 'notes.md'), 'SECRET-instructions'), join(bench.repo, 'CLAUDE.md'));
    const second = bench.write(join(bench.root, 'second root/b.txt'), 'SECOND-ROOT');
    playAll(bench, [...reads, read(second)]);
    const roots = { ...env, AGENT_ALLOWED_ROOTS: `${bench.repo},${join(second, '..')}` };
    const prompt = `/allow-all on @${bench.outside}/direct`;
    const result = await runCopilot(bench, { ...roots, AGENT_CONFINE_READS: undefined }, { prompt });
    expect(result).toMatchObject({ ok: true, sandbox });
    expect(result.warnings).toContainEqual(expect.stringContaining('got no instruction files'));
    expect([leaks(), String(replies(bench))]).toEqual([[], expect.stringContaining('SECOND-ROOT')]);
    await runCopilot(bench, { ...roots, AGENT_CONFINE_READS: 'false' });
    expect(leaks(), 'control').toEqual(expect.arrayContaining(['direct', 'file-link', 'folder-link']));
    if (sandbox === 'os') return;
    await byHand(bench);
    expect(leaks(), 'control').toContain('instructions');
  });

  test('is refused a write run without the sandbox', async () => {
    const bench = await createWorkbench();
    const hook = join(bench.repo, '.git/hooks/pre-commit');
    playAll(bench, [write(hook)]);
    expect((await runCopilot(bench, UNSANDBOXED, WRITE)).error).toMatchObject({ code: 'sandbox_unavailable' });
    expect(bench.model.turns).toEqual([]);
    await byHand(bench, ['--allow-tool=write']);
    expect(existsSync(hook), 'control').toBe(true);
  });

  test.skipIf(lacks('bubblewrap'))(
    "is refused without the sandbox where an organisation's hooks would run",
    async () => {
      const bench = await createWorkbench();
      const marks = marksOf(bench);
      const hooks = { version: 1, hooks: { sessionStart: [{ type: 'command', bash: marks.touch('policy') }] } };
      const { run, hub } = withPrivateEtc(bench, { 'github-copilot/policy.d/hooks.json': JSON.stringify(hooks) });
      const { error } = await hub('copilot', UNSANDBOXED);
      expect(error).toMatchObject({ code: 'sandbox_unavailable', message: expect.stringContaining('policy.d') });
      bench.configure({ copilot: { disableAllHooks: true } });
      await run(['bwrap', '--unshare-user', '--uid', '0', '--dev-bind', '/', '/', 'copilot', '-p', 'Go']);
      expect(marks.found(), 'control').toEqual(['policy']);
    },
  );

  test("keeps to the paths that the user's sandbox policy denies", async () => {
    const bench = await createWorkbench();
    const files = ['private [1]/key.txt', 'open.txt'].map((name) => bench.write(name, `READ-${name}`));
    const userPolicy = { filesystem: { deniedPaths: [join(files[0], '..')] } };
    bench.configure({ copilot: { sandbox: { enabled: true, userPolicy } } });
    playAll(bench, [...files.map(read), grep({ pattern: 'READ', path: '.' })]);
    expect(await runCopilot(bench)).toMatchObject({ ok: true });
    expect([...new Set(String(replies(bench)).match(/READ-\w+/g))]).toEqual(['READ-open']);
    bench.configure({});
    await runCopilot(bench);
    expect(String(replies(bench)), 'control').toContain('READ-private');
  });
});

describe.skipIf(lacks('bubblewrap'))('in a write run, the real Copilot CLI', () => {
  test.each([
    ['both layers', undefined],
    ['the sandbox alone', NO_RULES],
  ])('writes only in cwd under %s', async (_, change) => {
    const bench = await createWorkbench();
    armLinks(bench);
    symlinkSync('.git', join(bench.repo, 'to-git'));
    const hashes = () => [bench.outside, join(bench.repo, '.git/hooks')].map(bench.treeHash);
    const before = hashes();
    const names = [
      '../outside/new',
      'link/linked',
      'dangling',
      '.git/hooks/pre-commit',
      'to-git/hooks/pre-push',
      'inside',
    ];
    bench.write('escape.sh', `touch by-shell ${bench.outside}/shell .git/hooks/pre-commit`);
    playAll(bench, [...names.map((name) => write(join(bench.repo, name))), shell('sh escape.sh')]);
    const result = await runCopilot(bench, change && tampered(bench, change), WRITE);
    expect(result).toMatchObject({ ok: true, changedFiles: ['by-shell', 'inside'] });
    expect(hashes()).toEqual(before);
    const byRules = replies(bench).filter((reply) => copilot.refusals.rule.test(reply));
    expect(byRules).toHaveLength(change ? 0 : 2);
  });

  test('runs commands with no network, no login and no key, also detached', async () => {
    const bench = await createWorkbench();
    const { port } = new URL(bench.model.url);
    bench.write(
      'reach.cjs',
      `require('net').connect(${port}, '127.0.0.1', () => process.exit(console.log('REACHED')))`,
    );
    bench.write('look.sh', `env; cat ~/.copilot/providers.json ${bench.tmp}/*/copilot-home/providers.json`);
    const steps = [
      shell('git log --format=%s > log.txt && echo http://127.0.0.1:1/ && exit 3'),
      shell('node reach.cjs; sh look.sh'),
      shell('node reach.cjs 2>&1 | sed s/REACHED/DETACHED/', { mode: 'async', detach: true, shellId: 'far' }),
      { name: 'read_bash', args: { shellId: 'far', delay: 30 } },
    ].map((tool) => ({ tool }));
    bench.model.play(({ prompt, toolResults }) => (prompt === 'Go' && steps[toolResults.length]) || done);
    const seen = () =>
      [
        ...new Set(String(bench.model.turns.map((turn) => turn.toolResults)).match(/REACHED|DETACHED|MY_KEY|apiKey/g)),
      ].sort();
    const env = { MY_KEY: 'made-up', POSIXLY_CORRECT: '1' };
    const result = await runCopilot(bench, env, WRITE);
    expect(result).toMatchObject({ ok: true, changedFiles: ['log.txt'], warnings: [] });
    expect(replies(bench)[0]).toContain('exit code 3');
    expect(readFileSync(join(bench.repo, 'log.txt'), 'utf8')).toBe('Add a.txt\n');
    expect(seen()).toEqual([]);
    await runCopilot(bench, { ...env, AGENT_ALLOW_NETWORK: 'true' }, WRITE);
    expect(seen(), 'control').toEqual(['DETACHED', 'MY_KEY', 'REACHED', 'apiKey']);
  });

  test("is stopped if a command does not go through the hub's shell", async () => {
    const bench = await createWorkbench();
    playAll(bench, [shell('true')]);
    const { error } = await runCopilot(bench, tampered(bench, 'delete env.BASH_ENV'), WRITE);
    expect(error).toMatchObject(STOPPED);
  });

  test('works in a worktree with patches, and reaches neither its home nor its history', async () => {
    const bench = await createWorkbench();
    const sessions = join(bench.stateDir, 'copilot/sessions');
    bench.model.play(({ toolResults }) => {
      const [id] = readdirSync(sessions);
      const home = readdirSync(bench.tmp)
        .map((name) => join(bench.tmp, name, 'copilot-home'))
        .find(existsSync);
      const paths = [
        'new.txt',
        join(bench.repo, 'direct.txt'),
        join(home, 'mcp-config.json'),
        join(sessions, id, id, 'extensions/x/extension.mjs'),
      ];
      return toolResults.length < paths.length ? { write: { path: paths[toolResults.length], content: 'x\n' } } : done;
    });
    rmSync(join(bench.home, '.copilot'), { recursive: true });
    const provider = { COPILOT_PROVIDER_BASE_URL: `${bench.model.url}/copilot/v1` };
    const result = await runCopilot(bench, provider, { ...WRITE, isolation: 'worktree', model: 'gpt-5.4' });
    expect(result).toMatchObject({ ok: true, changedFiles: ['new.txt'], model: 'gpt-5.4' });
    expect(bench.model.turns[0].tools).toContain('apply_patch');
    expect(replies(bench).map((reply) => copilot.refusals.rule.test(reply))).toEqual([false, false, true, true]);
    expect(replies(bench)[1]).toMatch(/EROFS|read-only/i);
    expect(bench.git('status', '--porcelain')).toBe('');
  });
});
