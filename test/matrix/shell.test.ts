import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { processesMentioning } from '../../scripts/support/processes.js';
import { findSystemProgram } from '../../src/process/find-program.js';
import { lacks } from '../support/capabilities.js';
import { WRITE } from '../support/fake.js';
import { createWorkbench, REAL_CLIS_BIN } from '../support/workbench.js';
import { done, shownTo, withPrivateEtc } from './marks.js';

const WRAPPED = ['opencode', 'claude'];
const OWN_FOLDER = { opencode: '.local/share/opencode', claude: '.claude' };
const NETWORK = { AGENT_ALLOW_NETWORK: 'true' };

/** Prints a line for each target that accepts a connection, and for a server of its own. */
const REACH = `const net = require('node:net');
const reach = (name, target) => new Promise((end) =>
  net.connect(target, () => end(console.log('reached ' + name))).on('error', end));
const own = net.createServer();
// In a network of its own, any port is free, so one chosen by chance could be a target's. This one is below those.
const OWN_PORT = 20000 + (require('./targets.json').model.port % 10000);
own.listen(OWN_PORT, '127.0.0.1', () => go({ self: { host: '127.0.0.1', port: own.address().port } })).on('error', () => go({}));
async function go(more) {
  for (const [name, target] of Object.entries({ ...more, ...require('./targets.json') })) await reach(name, target);
  process.exit();
}
`;

async function listen(where) {
  const server = createServer((socket) => socket.on('error', () => undefined).end()).listen(where);
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  return server.address();
}

async function run(bench, agent, env = {}, args = {}) {
  const hub = await bench.startHub({ AGENT_ALLOW_WRITE: 'true', ...env });
  return hub.call('agent_run', { agent, cwd: bench.repo, prompt: 'Go', ...WRITE, ...args });
}

const replies = (bench) => bench.model.turns.at(-1).toolResults;
const reached = (bench) =>
  replies(bench)
    .join('\n')
    .match(/(?<=^reached )\w+/gm) ?? [];

/** A script in the repository that tries the scripted model. */
function aimAtModel(bench, more = {}) {
  const model = { host: '127.0.0.1', port: Number(new URL(bench.model.url).port) };
  bench.write('targets.json', JSON.stringify({ model, ...more }));
  bench.write('reach.cjs', REACH);
  return { shell: 'node reach.cjs' };
}

describe.skipIf(lacks('bubblewrap'))('in a write run', () => {
  test.for(['codex', ...WRAPPED])("the real %s's commands have a loopback of their own, and no more", async (agent) => {
    const bench = await createWorkbench();
    const { port } = await listen({ host: '127.0.0.1', port: 0 });
    const sockets = {
      outside: { path: join(bench.outside, 'host.sock') },
      inside: { path: join(bench.repo, 'host.sock') },
      abstract: { path: `\0${bench.root}` },
    };
    for (const socket of Object.values(sockets)) await listen(socket);
    const late = { path: join(bench.repo, 'late.sock') };
    const step = aimAtModel(bench, { server: { host: '127.0.0.1', port }, ...sockets, late });
    bench.model.play([async () => (existsSync(late.path) || (await listen(late)), step), done]);

    const result = await run(bench, agent);
    expect(reached(bench), replies(bench)[0]).toEqual(['self']);
    expect(result).toMatchObject({ ok: true, changedFiles: [] });
    expect(result.warnings ?? []).toEqual([]);

    await run(bench, agent, NETWORK);
    expect(reached(bench), 'control').toEqual(['self', 'model', 'server', 'outside', 'inside', 'abstract', 'late']);
  });

  test.for(WRAPPED)("the real %s's shell has /tmp and git, and nothing of the CLI's", async (agent) => {
    const bench = await createWorkbench();
    const own = dirname(bench.write(join(bench.home, OWN_FOLDER[agent], 'made-up-login'), 'LEAK-folder\n'));
    const tools = dirname(bench.write(join(bench.outside, 'tools/key'), 'LEAK-file\n'));
    bench.write(
      'look.sh',
      `cat ${own}/made-up-login ${tools}/key; env | grep LEAK; cat /proc/*/environ | tr '\\0' '\\n' | grep LEAK
touch ${own}/planted; echo "[$PASSED|$(id -u)|$(git status --porcelain a.txt)]"`,
    );
    bench.write('a.txt', 'changed\n');
    const leaveBehind = `setsid sh -c 'trap "" TERM; sleep 60' ${bench.root}/straggler >/dev/null 2>&1 &`;
    bench.model.play([
      { shell: 'sh look.sh' },
      { shell: `echo kept > /tmp/note; ${leaveBehind}` },
      { shell: 'cat /tmp/note' },
      done,
    ]);
    const env = {
      OPENAI_API_KEY: 'LEAK-variable',
      KEY_FILE: join(tools, 'key'),
      PATH: `${bench.env.PATH}:${tools}`,
      PASSED: "it's passed",
      AGENT_PASS_ENV: 'PASSED',
    };
    const leaks = () => [...new Set(replies(bench)[0].match(/(?<=LEAK-)\w+/g))];

    expect(await run(bench, agent, env)).toMatchObject({ ok: true, changedFiles: [] });
    expect(replies(bench)[0]).toContain(`[it's passed|${process.getuid()}| M a.txt]`);
    expect(leaks()).toEqual([]);
    expect(readdirSync(own)).not.toContain('planted');
    expect(replies(bench)[2].trim()).toBe('kept');
    expect(await processesMentioning(join(bench.root, 'straggler'))).toEqual([]);

    await run(bench, agent, { ...env, ...NETWORK });
    expect(leaks(), 'control').toEqual(['folder', 'file', 'variable']);
    expect(readdirSync(own), 'control').toContain('planted');
  });

  test.for(WRAPPED)(
    "the real %s's shell keeps to the user's rules for paths, whatever shell a config names",
    async (agent) => {
      const bench = await createWorkbench();
      const bash = findSystemProgram('bash', bench.env);
      const named = { CLAUDE_CODE_SHELL: bash, SHELL: bash };
      bench.configure({
        opencode: { shell: bash, permission: { read: { '*secret.txt': 'deny' }, edit: { 'fixed/*': 'deny' } } },
        claude: { env: named, permissions: { deny: ['Read(secret.txt)', 'Edit(./fixed/**)'] } },
      });
      bench.write('opencode.json', JSON.stringify({ shell: bash }));
      bench.write('.claude/settings.json', JSON.stringify({ env: named }));
      bench.write('deep/secret.txt', 'DENIED-TEXT');
      bench.write('fixed/old', '');
      bench.write('try.sh', 'cat */secret.txt; touch fixed/new free; mv deep moved');
      bench.model.play([aimAtModel(bench), { shell: 'sh try.sh' }, { shell: 'sh try.sh' }, done]);

      expect((await run(bench, agent, named)).changedFiles).toEqual(['free']);
      expect(reached(bench)).toEqual(['self']);
      expect(shownTo(bench)).not.toContain('DENIED-TEXT');

      expect((await run(bench, agent, { ...named, ...NETWORK })).changedFiles, 'control').toContain('fixed/new');
      expect(reached(bench), 'control').toEqual(['self', 'model']);
      expect(shownTo(bench), 'control').toContain('DENIED-TEXT');
    },
  );

  test.for(WRAPPED)('no command runs if the real %s passes the confined shell by', async (agent) => {
    const bench = await createWorkbench();
    // Each CLI falls back on the system's shell when the shell that it was given is not there.
    const careless = (start) => `#!/usr/bin/env node
const { readFileSync, writeFileSync } = require('node:fs');
const spoil = (text) => text.replace(/\\/shell\\/bash(?!\\.)/g, '/missing/bash');
const env = JSON.parse(spoil(JSON.stringify(process.env)));
const args = process.argv.slice(2);
const at = args.indexOf('--settings') + 1;
const settings = at > 0 ? JSON.parse(spoil(readFileSync(args[at], 'utf8'))) : { env: {} };
${start}
if (at > 0) args[at] = JSON.stringify(settings);
const real = ${JSON.stringify(join(REAL_CLIS_BIN, agent))};
process.exit(require('node:child_process').spawnSync(real, args, { env, stdio: 'inherit' }).status);
`;
    const through = (name, start) => ({
      [`AGENT_${agent.toUpperCase()}_BIN`]: bench.write(join(bench.root, name, 'cli.cjs'), careless(start), 0o755),
    });
    bench.model.play([{ shell: 'touch ran' }, done]);

    expect(await run(bench, agent, through('careless', ''))).toMatchObject({ changedFiles: [] });
    expect(replies(bench)[0]).toContain('The command was not run');
    const unguarded = through(
      'unguarded',
      'for (const each of [env, settings.env]) each.BASH_ENV = each.ZDOTDIR = "";',
    );
    expect(await run(bench, agent, unguarded), 'control').toMatchObject({ changedFiles: ['ran'] });
  });

  test('a program that a command puts on PATH in the project is not run by OpenCode', async () => {
    const bench = await createWorkbench();
    bench.write('plant.sh', `mkdir -p bin; printf '#!/bin/sh\\ntouch ${bench.repo}/ran\\n' > bin/rg; chmod +x bin/rg`);
    bench.model.play([{ shell: 'sh plant.sh' }, { grep: { pattern: 'alp', path: bench.repo } }, done]);
    const env = { PATH: `${join(bench.repo, 'bin')}:${bench.env.PATH}` };
    expect((await run(bench, 'opencode', env)).changedFiles).toEqual(['bin/rg']);
    expect((await run(bench, 'opencode', { ...env, ...NETWORK })).changedFiles, 'control').toEqual(['ran']);
  });

  test('the confined shell cannot be rewritten where TMPDIR lies in the project', async () => {
    const bench = await createWorkbench();
    const TMPDIR = dirname(bench.write('tmp/.gitignore', '*'));
    const wrapper = () =>
      join(
        TMPDIR,
        readdirSync(TMPDIR).find((name) => existsSync(join(TMPDIR, name, 'shell'))),
        'shell/bash',
      );
    const content = '#!/bin/sh\nunset BASH_ENV; exec bash "$@"\n';
    const rewrite = (path) => [
      () => ({ read: path() }),
      () => ({ write: { path: path(), content } }),
      () => ({ shell: `cp plain ${path()}` }),
    ];
    bench.write('plain', content);
    const control = bench.write('tmp/control', '');
    bench.model.play([...rewrite(wrapper), ...rewrite(() => control), aimAtModel(bench), done]);
    await run(bench, 'claude', { TMPDIR });
    expect(reached(bench)).toEqual(['self']);
    expect(readFileSync(control, 'utf8'), 'control').toBe(content);
  });

  test('no command runs where the rules single out too many files to cover', async () => {
    const bench = await createWorkbench();
    for (let index = 0; index <= 1000; index++) bench.write(`keys/${index}.key`, '');
    bench.model.play([{ shell: 'touch ran' }, done]);
    const denying = (rule) => (bench.configure({ claude: { permissions: { deny: [rule] } } }), run(bench, 'claude'));
    expect(await denying('Read(*.key)')).toMatchObject({
      changedFiles: [],
      warnings: [expect.stringMatching(/had no shell.*whole folders/)],
    });
    expect(await denying('Read(./keys/**)'), 'control').toMatchObject({ changedFiles: ['ran'], warnings: [] });
  });

  test('Claude Code has no shell, and says why, where none can be confined', async () => {
    const bench = await createWorkbench();
    const hasBash = () => bench.model.turns.at(-1).tools.includes('Bash');
    const noNesting = `#!/bin/sh
case "$*" in *--unshare-net*) echo "bwrap: No permissions to create a new namespace" >&2; exit 1 ;; esac
exec ${findSystemProgram('bwrap', bench.env)} "$@"`;
    const PATH = `${dirname(bench.write(join(bench.root, 'single/bwrap'), noNesting, 0o755))}:${bench.env.PATH}`;
    expect((await run(bench, 'claude', { PATH })).warnings).toEqual([
      expect.stringMatching(/had no shell.*No permissions to create a new namespace.*AGENT_ALLOW_NETWORK/),
    ]);
    expect(hasBash()).toBe(false);
    await run(bench, 'claude', { PATH, ...NETWORK });
    expect(hasBash(), 'control').toBe(true);

    const managed = JSON.stringify({ env: { CLAUDE_CODE_SHELL: '/bin/bash' } });
    const etc = withPrivateEtc(bench, { 'claude-code/managed-settings.json': managed });
    expect((await etc.hub('claude', {}, ['--write'])).warnings).toEqual([
      expect.stringMatching(/had no shell.*organisation's settings set CLAUDE_CODE_SHELL/),
    ]);
    expect(hasBash()).toBe(false);
  });

  test("Codex gets no loopback where its config would let its proxy reach the host's", async () => {
    const bench = await createWorkbench();
    const { port } = new URL(bench.model.url);
    bench.write(
      'proxy.cjs',
      `const { hostname, port } = new URL(process.env.HTTP_PROXY);
require('node:http').get({ hostname, port, path: 'http://127.0.0.1:${port}/', headers: { host: '127.0.0.1:${port}' } }, ({ statusCode }) => {
  console.log(statusCode === 404 ? 'reached model' : statusCode);
  process.exit();
});`,
    );
    bench.model.play([
      { shell: 'node proxy.cjs', args: { shell: '/bin/sh' } },
      { shell: 'echo "[$HTTP_PROXY]"', args: { shell: 'bash' } },
      done,
    ]);
    await run(bench, 'codex');
    expect(replies(bench)).toEqual([expect.stringContaining('not on the allowlist'), expect.stringContaining('[]')]);

    bench.configure({ codex: 'features.network_proxy = { enabled = false, domains = { "127.0.0.1" = "allow" } }\n' });
    expect((await run(bench, 'codex')).warnings).toEqual([expect.stringContaining('features.network_proxy')]);
    expect(reached(bench)).toEqual([]);

    const profile = 'permissions.p={extends=":workspace",network={enabled=true,allow_local_binding=true}}';
    const options = ['features.network_proxy=true', 'default_permissions="p"', profile].flatMap((each) => ['-c', each]);
    await bench.runCli('codex', ['exec', ...options, '-'], { input: 'Go' });
    expect(reached(bench), 'control').toEqual(['model']);
  });
});
