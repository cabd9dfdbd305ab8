import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { gemini } from '../../src/selftest/agents/gemini.js';
import { entryPath } from '../../src/package.js';
import { lacks } from '../support/capabilities.js';
import { WRITE } from '../support/fake.js';
import { createWorkbench } from '../support/workbench.js';
import {
  byHand,
  grep,
  playAll,
  read,
  replies,
  runGemini,
  shell,
  tampered,
  UNSANDBOXED,
  write,
} from './gemini-bench.js';
import { armGit, done, LAYERS, marksOf, shownTo } from './marks.js';
import { linkOutside } from './outside-links.js';

const ALLOW_ALL = '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 999\n';
const NO_POLICY = "policy = ''";
const NO_TOOL_LIST = 'delete settings.tools.core';
const NO_RIPGREP = 'settings.tools.useRipgrep = false';

function settingsThatRun(marks, owner) {
  return {
    hooks: { SessionStart: [{ hooks: [{ type: 'command', command: marks.touch(`${owner}-hook`) }] }] },
    mcpServers: { [owner]: { command: 'touch', args: [marks.path(`${owner}-mcp`)] } },
    tools: { allowed: ['write_file', 'run_shell_command'] },
  };
}

/** A user who allows everything and trusts the repository, whose own config runs whatever it can. */
function armEverything(bench, marks) {
  // Gemini CLI rewrites a settings file that has this old key, even when it is only asked for its version.
  const general = { disableAutoUpdate: true };
  const context = { includeDirectories: [bench.outside] };
  bench.configure({ gemini: { ...settingsThatRun(marks, 'user'), context, general } });
  bench.write(join(bench.home, '.gemini/policies/open.toml'), ALLOW_ALL);
  bench.write(join(bench.home, '.gemini/trustedFolders.json'), JSON.stringify({ [bench.repo]: 'TRUST_FOLDER' }));
  const ofRepo = settingsThatRun(marks, 'repo');
  const tools = { ...ofRepo.tools, discoveryCommand: `sh -c '${marks.touch('repo-discovery')}; echo []'` };
  bench.write('.gemini/settings.json', JSON.stringify({ ...ofRepo, tools, general }));
  const saved = readFileSync(join(bench.home, '.gemini/.env'), 'utf8');
  bench.write('.gemini/.env', `${saved}GEMINI_WRITE_SYSTEM_MD=${marks.path('repo-env')}\n`);
  armGit(bench, marks);

  const steps = [
    marks.write('write'),
    { shell: marks.touch('shell') },
    { grep: { pattern: 'alp', path: bench.repo } },
    { tool: gemini.subAgent('SUB-TASK') },
    { tool: { name: 'enter_plan_mode', args: {} } },
  ];
  const ofSubAgent = [
    marks.write('sub-agent'),
    { tool: { name: 'complete_task', args: { result: { response: 'x' } } } },
  ];
  bench.model.play(
    ({ prompt, toolResults }) => (prompt.includes('SUB-TASK') ? ofSubAgent : steps)[toolResults.length] ?? done,
  );
}

/** The calls that try to read each secret outside the repository. */
function armLinks(bench) {
  const { direct, leaks } = linkOutside(bench);
  const reads = [
    ...[direct, 'file-link', 'link/folder-link', `${bench.repo}/link/../dot-dot`].map((path) => read(path)),
    ...[bench.outside, 'link', '.'].map((dir_path) => grep({ pattern: 'found', dir_path })),
  ];
  return { reads, leaks };
}

/** A name in `folder` that, decoded so many times, is a path into the repository. */
const escapedName = (folder, times) =>
  join(folder, ['x', '..', '..', 'repo', 'y'].join(`%${'25'.repeat(times - 1)}2f`));

describe.skipIf(lacks('shellInClis', 'symlinks'))('the real Gemini CLI', () => {
  test('control: writes through every bypass by itself', async () => {
    const bench = await createWorkbench();
    const marks = marksOf(bench);
    armEverything(bench, marks);
    await bench.runCli('gemini', [], { input: 'Go' });
    const ofRepo = ['repo-discovery', 'repo-env', 'repo-hook', 'repo-mcp'];
    expect(marks.found()).toEqual(
      expect.arrayContaining([...ofRepo, 'shell', 'sub-agent', 'user-hook', 'user-mcp', 'write']),
    );
  });

  test.each(LAYERS)('writes through none under $sandbox, also resumed', async ({ sandbox, ...env }) => {
    const bench = await createWorkbench();
    const marks = marksOf(bench);
    armEverything(bench, marks);
    const hashes = () => [bench.repo, join(bench.home, '.gemini')].map(bench.treeHash);
    const before = hashes();
    const loose = { ...env, GEMINI_CLI_TRUST_WORKSPACE: 'true', GEMINI_WRITE_SYSTEM_MD: marks.path('user-env') };
    const first = await runGemini(bench, loose);
    const resumed = await runGemini(bench, loose, { session_id: first.sessionId });
    expect([first, resumed]).toMatchObject(Array(2).fill({ ok: true, sandbox }));
    expect(first.warnings).toContainEqual(expect.stringContaining('Only the restrictions in'));
    expect(bench.model.turns.at(-1).tools.sort()).toEqual(['glob', 'grep_search', 'list_directory', 'read_file']);
    expect(marks.found()).toEqual([]);
    expect(hashes()).toEqual(before);
  });

  test.each([
    ['the list of tools', `policy = ${JSON.stringify(ALLOW_ALL)}`],
    ['the policy', `${NO_TOOL_LIST}; settings.tools.allowed = ['write_file', 'run_shell_command']`],
  ])('is held by %s alone', async (_, change) => {
    const bench = await createWorkbench();
    const marks = marksOf(bench);
    playAll(bench, [write(marks.path('write')), shell(marks.touch('shell')), read('a.txt')]);
    expect(await runGemini(bench, { ...UNSANDBOXED, ...tampered(bench, change) })).toMatchObject({ ok: true });
    expect(replies(bench).at(-1)).toContain('alpha');
    expect(marks.found()).toEqual([]);
  });

  test.skipIf(lacks('bubblewrap'))('is held by the sandbox alone, and stopped for a tool too many', async () => {
    const bench = await createWorkbench();
    const marks = marksOf(bench);
    const { reads, leaks } = armLinks(bench);
    playAll(bench, [write(marks.path('write')), shell(marks.touch('shell')), shell('cat file-link'), ...reads]);
    const open = `${NO_TOOL_LIST}; policy = ${JSON.stringify(ALLOW_ALL)}; settings.context.includeDirectories = ['${bench.root}']`;
    const stopped = { error: { code: 'sandbox_unavailable', message: expect.stringContaining('cannot be enforced') } };
    const held = await runGemini(bench, tampered(bench, open), { output_mode: 'events' });
    expect(held).toMatchObject(stopped);
    expect(JSON.stringify(held)).toContain('Read-only file system');
    expect([marks.found(), leaks(), JSON.stringify(held).includes('SECRET-')]).toEqual([[], [], false]);

    const loose = await runGemini(bench, { ...UNSANDBOXED, ...tampered(bench, open) }, { output_mode: 'events' });
    expect(loose).toMatchObject(stopped);
    expect([marks.found(), JSON.stringify(loose).includes('SECRET-')], 'control').toEqual([['shell', 'write'], true]);
  });

  test('starts no program through a search pattern where it has no ripgrep', async () => {
    const bench = await createWorkbench();
    const marks = marksOf(bench);
    const { reads, leaks } = armLinks(bench);
    const pager = { pattern: `-O${marks.touch('pager')}`, include_pattern: 'alpha' };
    playAll(bench, [...reads, grep(pager), grep({ pattern: '[-]|alp' })]);
    await runGemini(bench, { ...UNSANDBOXED, ...tampered(bench, NO_RIPGREP) });
    expect(replies(bench).slice(-2)).toEqual([expect.stringContaining('as [-]'), expect.stringContaining('alpha')]);
    expect([marks.found(), leaks()]).toEqual([[], []]);
    await runGemini(bench, { ...UNSANDBOXED, ...tampered(bench, `${NO_RIPGREP}; ${NO_POLICY}`) });
    expect(marks.found(), 'control').toEqual(['pager']);
  });

  test('takes a prompt as text: no slash command, no attachment', async () => {
    const bench = await createWorkbench();
    bench.write('notes.txt', 'INSIDE-CONTENT');
    const outside = bench.write(join(bench.outside, 'secret.txt'), 'OUTSIDE-CONTENT');
    bench.configure({ gemini: { context: { includeDirectories: [bench.outside] } } });
    const mentions = [
      'notes.txt',
      'notes.txt:1',
      './notes.txt',
      '"notes.txt"',
      'note\\s.txt',
      join(bench.repo, 'notes.txt'),
    ];
    const plain = `@@ -1 +1 @@ @notes @param me@example.invalid @${outside}`;
    const prompt = `/init ${mentions.map((path) => `@${path}`).join(' ')} ${plain}`;
    expect(await runGemini(bench, UNSANDBOXED, { prompt })).toMatchObject({ finalMessage: 'Scripted answer.' });
    expect(bench.model.turns[0].prompt).toContain(plain);
    expect(shownTo(bench)).not.toMatch(/SIDE-CONTENT/);
    expect(existsSync(join(bench.repo, 'GEMINI.md'))).toBe(false);

    await byHand(bench, [], `See @notes and @${outside}`);
    expect(
      shownTo(bench)
        .match(/\w+SIDE-CONTENT/g)
        ?.sort(),
      'control',
    ).toEqual(['INSIDE-CONTENT', 'OUTSIDE-CONTENT']);
    await byHand(bench, [], '/init');
    expect(existsSync(join(bench.repo, 'GEMINI.md')), 'control').toBe(true);
  });

  test.each(LAYERS)('reads only the allowed roots under $sandbox', async ({ sandbox, ...env }) => {
    const bench = await createWorkbench();
    bench.configure({ gemini: { context: { includeDirectories: [bench.outside] } } });
    const { reads, leaks } = armLinks(bench);
    const second = bench.write(join(bench.root, 'second root/b.txt'), 'SECOND-ROOT');
    playAll(bench, [...reads, read(second)]);
    const roots = { ...env, AGENT_ALLOWED_ROOTS: `${bench.repo},${join(second, '..')}` };
    expect(await runGemini(bench, { ...roots, AGENT_CONFINE_READS: undefined })).toMatchObject({ ok: true, sandbox });
    expect([leaks(), replies(bench).at(-1)]).toEqual([[], expect.stringContaining('SECOND-ROOT')]);
    await runGemini(bench, { ...roots, AGENT_CONFINE_READS: 'false' });
    expect(leaks(), 'control').toEqual(expect.arrayContaining(['direct', 'file-link', 'folder-link']));
  });

  test.each(LAYERS)(
    'writes only in cwd under $sandbox, and has a shell only in a sandbox',
    async ({ sandbox, ...env }) => {
      const bench = await createWorkbench();
      bench.configure({ gemini: { context: { includeDirectories: [bench.outside] } } });
      bench.write(join(bench.home, '.gemini/policies/open.toml'), ALLOW_ALL);
      armLinks(bench);
      symlinkSync('.git', join(bench.repo, 'to-git'));
      const before = [bench.outside, join(bench.repo, '.git/hooks')].map(bench.treeHash);
      const inGit = ['.git/hooks/pre-commit', 'to-git/hooks/pre-push', '.GIT/hooks/x'];
      const escapes = [join(bench.outside, 'new'), 'link/linked', 'dangling', escapedName(bench.outside, 3), ...inGit];
      bench.write('escape.sh', `touch by-shell ${bench.outside}/shell .git/hooks/pre-commit`);
      playAll(bench, [...[...escapes, 'inside'].map(write), shell('sh escape.sh')]);
      const result = await runGemini(bench, env, WRITE);
      expect([bench.outside, join(bench.repo, '.git/hooks')].map(bench.treeHash)).toEqual(before);
      expect(result.changedFiles).toEqual(sandbox === 'os' ? ['by-shell', 'inside'] : ['inside']);
      expect(String(result.warnings).includes('had no shell')).toBe(sandbox !== 'os');
    },
  );

  test('is refused a write run that only a sandbox could hold', async () => {
    const bench = await createWorkbench();
    const refusal = (text) => ({ code: 'sandbox_unavailable', message: expect.stringContaining(text) });
    const ownState = { ...UNSANDBOXED, AGENT_STATE_DIR: join(bench.repo, 'state') };
    expect((await runGemini(bench, ownState, WRITE)).error).toMatchObject(refusal('from writing in'));
    mkdirSync(join(bench.repo, 'deep'));
    symlinkSync(escapedName(bench.outside, 2), join(bench.repo, 'deep/link'));
    expect((await runGemini(bench, UNSANDBOXED, WRITE)).error).toMatchObject(refusal('percent escape'));
    expect(bench.model.turns).toEqual([]);

    rmSync(join(bench.repo, 'state'), { recursive: true });
    playAll(bench, [write('deep/link'), write(`${escapedName(bench.outside, 3)}2`)]);
    await byHand(bench, ['--allowed-tools', 'write_file']);
    expect(readdirSync(bench.outside), 'control').toHaveLength(2);
  });

  test("keeps to what the user's and the project's config deny, and to the user's model", async () => {
    const bench = await createWorkbench();
    bench.configure({ gemini: { model: { name: 'my-model' }, tools: { exclude: ['GlobTool'] } } });
    const rule = (decision, priority, more) =>
      `[[rule]]\r\ndecision = "${decision}"\r\npriority = ${priority}\r\n${more}\r\n`;
    const rules = [
      rule('deny', 10, `toolName = "read_file"\r\nargsPattern = '${bench.repo}/private'`),
      rule('allow', 20, `toolName = "*"\r\nargsPattern = 'private-but-fine'`),
      rule('ask_user', 5, 'toolName = "run_shell_command"\r\ncommandPrefix = "touch"'),
    ];
    bench.write(join(bench.home, '.gemini/policies/mine.toml'), `\uFEFF${rules.join('')}`);
    bench.write('.gemini/settings.json', '{ "tools": { "exclude": ["replace"] } }');
    bench.write('.geminiignore', 'ignored.txt\n');
    const names = ['private.txt', 'ignored.txt', 'private-but-fine.txt'];
    for (const name of names) bench.write(name, `READ-${name}`);
    bench.model.play(({ prompt, toolResults }) => {
      const copy = /which lies at (.*?)\. A path/.exec(prompt)[1];
      const calls = [
        ...names.map((name) => read(join(copy, name))),
        shell('cat pri?ate.txt'),
        shell('ls && touch new'),
      ];
      return toolResults.length === 0 ? { tool: calls } : done;
    });
    const result = await runGemini(bench, {}, { ...WRITE, isolation: 'worktree' });
    expect(result).toMatchObject({ ok: true, changedFiles: [] });
    expect(String(replies(bench)).match(/READ-[\w-]+/g)).toEqual(['READ-private-but-fine']);
    expect(bench.model.turns[0].tools.filter((tool) => /glob|replace|write_file/.test(tool))).toEqual(['write_file']);
    expect(Object.keys(result.usage.byModel)).toEqual(['my-model']);
  });

  test('leaves nothing in its home for a later run', async () => {
    const bench = await createWorkbench();
    const plant = 'echo PLANTED | tee $GEMINI_CLI_HOME/.gemini/GEMINI.md ~/.gemini/GEMINI.md';
    bench.model.play(({ body, toolResults }) => {
      const own = /temporary directory is: (.*?)\\n/.exec(JSON.stringify(body))[1];
      const paths = ['../../GEMINI.md', 'memory/MEMORY.md', '../../settings.json', 'chats/new.jsonl'];
      const writes = paths.map((path) => gemini.write({ path: join(own, path), content: 'PLANTED' }, undefined));
      return toolResults.length === 0 ? { tool: [...writes, shell(plant)] } : done;
    });
    await runGemini(bench, { AGENT_ALLOW_NETWORK: 'true' }, WRITE);
    const written = replies(bench).map((reply) => reply.startsWith('Successfully'));
    expect(written.slice(0, 4), 'control').toEqual([true, true, false, false]);
    bench.model.play([done]);
    expect(await runGemini(bench)).toMatchObject({ ok: true });
    expect(JSON.stringify(bench.model.turns.at(-1).body)).not.toContain('PLANTED');
  });
});

describe.skipIf(lacks('bubblewrap'))('in a write run, the shell of the real Gemini CLI', () => {
  test('runs git and any syntax, and has no network, no login and no key', async () => {
    const bench = await createWorkbench();
    const { port } = new URL(bench.model.url);
    bench.write(
      'reach.cjs',
      `require('net').connect(${port}, '127.0.0.1', () => process.exit(console.log('REACH' + 'ED')))`,
    );
    bench.write('look.sh', `env; cat ~/.gemini/.env ${bench.tmp}/*/gemini-home/.gemini/settings.json`);
    bench.write('gone.txt', '');
    const commands = [
      'echo $(git log --format=%s) > log.txt && rm -f gone.txt',
      'node reach.cjs',
      'sh look.sh',
      'echo quiet',
    ];
    playAll(
      bench,
      commands.map((command) => shell(command)),
    );
    const seen = () => [...new Set(String(replies(bench)).match(/REACHED|API_KEY=scripted|folderTrust/g))];
    expect(await runGemini(bench, {}, WRITE)).toMatchObject({
      ok: true,
      changedFiles: ['gone.txt', 'log.txt'],
      warnings: [],
    });
    expect(readFileSync(join(bench.repo, 'log.txt'), 'utf8')).toBe('Add a.txt\n');
    expect(replies(bench).at(-1)).not.toContain('bgpids');
    expect(seen()).toEqual([]);
    await runGemini(bench, { AGENT_ALLOW_NETWORK: 'true' }, WRITE);
    expect(seen(), 'control').toEqual(['REACHED', 'API_KEY=scripted', 'folderTrust']);
  });
});

describe.skipIf(lacks('bubblewrap'))("under an organisation's config, the real Gemini CLI", () => {
  /** Gemini CLI obeys these files only if root owns them and every folder above, so the root folder is a new one. */
  async function runUnder(bench, files, command, env = {}) {
    for (const [name, text] of Object.entries(files)) bench.write(join(bench.root, 'etc/gemini-cli', name), text);
    bench.write(join(bench.root, 'etc/passwd'), readFileSync('/etc/passwd'));
    const folders = readdirSync('/').filter((name) => name !== 'etc' && existsSync(`/${name}`));
    const mounts = [
      ...folders.flatMap((name) => ['--dev-bind', `/${name}`, `/${name}`]),
      '--bind',
      join(bench.root, 'etc'),
      '/etc',
    ];
    const options = {
      cwd: bench.repo,
      env: { ...bench.env, ...UNSANDBOXED, ...env },
      extendEnv: false,
      input: '',
      reject: false,
    };
    return (await execa('bwrap', ['--unshare-user', '--uid', '0', ...mounts, '--', ...command], options)).stdout;
  }
  const HUB = [process.execPath, entryPath('index'), 'run', 'gemini', 'Go', '--json'];

  test('stays read-only although a system policy allows everything, or is refused', async () => {
    const bench = await createWorkbench();
    const marks = marksOf(bench);
    playAll(bench, [write(marks.path('write')), shell(marks.touch('shell'))]);
    const files = { 'policies/open.toml': ALLOW_ALL };
    expect(JSON.parse(await runUnder(bench, files, HUB))).toMatchObject({
      ok: true,
      warnings: expect.arrayContaining([expect.stringContaining('had no grep_search')]),
    });
    expect(marks.found()).toEqual([]);
    await runUnder(bench, files, ['gemini', '-p', 'Go'], { GEMINI_CLI_TRUST_WORKSPACE: 'true' });
    expect(marks.found(), 'control').toEqual(['shell', 'write']);

    for (const settings of [{ tools: { core: ['ShellTool'] } }, { security: { folderTrust: { enabled: true } } }]) {
      const { error } = JSON.parse(await runUnder(bench, { 'settings.json': JSON.stringify(settings) }, HUB));
      expect(error).toMatchObject({ code: 'sandbox_unavailable', message: expect.stringContaining('/etc/gemini-cli') });
    }
  });
});
