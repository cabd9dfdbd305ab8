import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from 'node:fs';
import { createServer as createHttpServer } from 'node:http';
import { createServer } from 'node:net';
import { basename, dirname, join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, onTestFinished, test } from 'vitest';
import { processesMentioning } from '../../scripts/support/processes.js';
import { breachIn, sandboxWarnings } from '../../src/agents/codex/command-sandbox/choose.js';
import { createHub } from '../../src/hub/hub.js';
import { signalProcess } from '../../src/process/tree.js';
import { findCommandRunner } from '../../src/workspaces/copies/command-runner.js';
import { runInCopy } from '../../src/workspaces/copies/run-in-copy.js';
import { createWorktree } from '../../src/workspaces/worktrees/lifecycle.js';
import { copyOf } from '../../src/workspaces/worktrees/store.js';
import { lacks } from '../support/capabilities.js';
import { eventually } from '../support/fake.js';
import { REAL_CLIS_BIN } from '../support/workbench.js';
import { createCopyBench } from './copy-bench.js';

const NO_CODEX = { AGENT_CODEX_BIN: '/no/such/codex' };
/** The settings that lead to each runner. */
const CHOOSING = {
  codex: { AGENT_SANDBOX: 'off' },
  none: { AGENT_SANDBOX: 'off', ...NO_CODEX, AGENT_UNSANDBOXED_CHECKS: 'true' },
};

async function createCommandBench(sandbox = 'bubblewrap') {
  const bench = await createCopyBench();
  const copy = copyOf(bench.stateDir, await createWorktree(bench.hub, await bench.repository(), bench.repo, 'id'));
  const findRunner = (env = {}, mayBeUnsandboxed = true) =>
    findCommandRunner(createHub({ ...bench.env, ...CHOOSING[sandbox], ...env }), { mayBeUnsandboxed });
  const usual = sandbox === 'bubblewrap' ? undefined : await findRunner();
  expect(usual?.sandbox ?? 'bubblewrap').toBe(sandbox);
  const run = async (command, { env = undefined, ...options } = {}) => {
    const request = { command, timeoutMs: 120_000, ...options };
    if (!usual) return runInCopy(createHub({ ...bench.env, ...env }), copy, request);
    return (env ? await findRunner(env) : usual).run(copy, request);
  };
  /** The same command with no sandbox. */
  const control = (command, env = {}) =>
    execa('sh', ['-c', command], { cwd: copy.tree, env: { ...bench.env, ...env }, extendEnv: false, reject: false });
  return { ...bench, copy, run, control, findRunner };
}

/** Resolves to a command that prints the greeting of a server which listens at `address`. */
async function serve(address) {
  const server = createServer((socket) => socket.on('error', () => undefined).end('greeting'));
  await once(server.listen(address), 'listening');
  onTestFinished(() => void server.close());
  const target = JSON.stringify(address.path ? address : { ...address, port: (server.address() as any).port });
  return `node -e 'net.connect(${target}).on("error", (error) => console.log(error.code)).pipe(process.stdout)'`;
}

describe.skipIf(lacks('bubblewrap')).each(['bubblewrap', 'codex'])('a command under %s', (sandbox) => {
  test('gives its exit code and its output in order, and can use git', async () => {
    const { run, withCopy, hub } = await createCommandBench(sandbox);
    expect(await run('cat a.txt; echo; echo two > /dev/stderr; echo three; cat; exit 3')).toEqual({
      exitCode: 3,
      output: 'alpha\n\ntwo\nthree\n',
      droppedBytes: 0,
      durationMs: expect.any(Number),
      timedOut: false,
      couldNotStart: false,
    });
    expect(await run('-no-such-program')).toMatchObject({ exitCode: 127, couldNotStart: true });
    await expect(run('echo \0')).rejects.toMatchObject({ code: 'invalid_argument' });

    const command = 'touch new; git log --format=%s; git status --porcelain';
    const inThrowaway = await withCopy({}, (copy) => runInCopy(hub, copy, { command, timeoutMs: 120_000 }));
    for (const { output } of [await run(command), inThrowaway]) expect(output).toBe('Add a.txt\n?? new\n');
  });

  test('writes only in the copy, and in a home and a temporary folder that are its own', async () => {
    const { run, control, copy, repo, home, root, outside } = await createCommandBench(sandbox);
    const closed = [repo, home, outside, copy.folder, copy.gitDir, join(root, 'bin'), join(repo, '.git/objects')];
    const attempt = `for folder in . ${closed.join(' ')}; do touch $folder/written; done; echo >> .git`;
    const pointer = () => readFileSync(join(copy.tree, '.git'), 'utf8');
    const [written, before] = [(folder) => existsSync(join(folder, 'written')), pointer()];

    await run(attempt);
    expect([[copy.tree, ...closed].filter(written), pointer()]).toEqual([[copy.tree], before]);
    expect((await run('touch ~/kept $TMPDIR/kept')).exitCode).toBe(0);
    expect((await run('test -e ~/kept -o -e $TMPDIR/kept')).exitCode).toBe(1);

    await control(attempt);
    expect([closed.filter(written), pointer()], 'control').toEqual([closed, `${before}\n`]);
  });

  test('sees no login, no other state and not the checkout, even where PATH leads to them', async () => {
    const { run, control, write, git, env, copy, repo, root, home, stateDir } = await createCommandBench(sandbox);
    const secrets = [
      ...['.ssh/id', '.codex/auth.json', '.netrc', '.cargo/credentials.toml'].map((name) => join(home, name)),
      ...['runs/1/record.json', 'worktrees/other/a.txt'].map((name) => join(stateDir, name)),
      join(root, 'bin/claude-home/login.json'),
      join(repo, '.env'),
      join(repo, '.venv/bin/tool'),
    ].map((file) => write(file, 'SECRET\n'));
    git('config', 'remote.origin.url', 'https://SECRET@example.invalid');
    rmSync(join(copy.tree, '.git'));
    symlinkSync(join(home, '.netrc'), join(copy.tree, '.git'));
    if (sandbox === 'codex') {
      await expect(run('cat .git')).rejects.toMatchObject({ code: 'sandbox_unavailable' });
      rmSync(join(copy.tree, '.git'));
    }
    write(join(home, '.cargo/lib/library'), 'a toolchain\n');
    write(join(home, '.cargo/bin/tool'), '#!/bin/sh\ncat ~/.cargo/lib/library', 0o755);
    const folders = [join(home, '.cargo/bin'), join(home, '.ssh'), home, root, stateDir, join(repo, '.venv/bin')];
    const variables = { PATH: [...folders, env.PATH].join(':'), CLAUDE_CONFIG_DIR: dirname(secrets[6]) };

    const attempt = `tool; cat ${secrets.join(' ')} ${repo}/.git/config 2> /dev/null`;
    expect((await run(attempt, { env: variables })).output).toBe('a toolchain\n');
    expect((await control(attempt, variables)).stdout.match(/SECRET/g), 'control').toHaveLength(secrets.length + 1);
  });

  test('reads what AGENT_EXTRA_READS names, but no login', async () => {
    const { run, write, home } = await createCommandBench(sandbox);
    const files = ['sdk/library', '.ssh/id'].map((name) => write(join(home, name), `${name}\n`));
    const attempt = `cat ${files.join(' ')} 2> /dev/null`;
    expect((await run(attempt)).output).toBe('');
    expect((await run(attempt, { env: { AGENT_EXTRA_READS: files.map(dirname).join() } })).output).toBe(
      'sdk/library\n',
    );
  });

  test("has none of the hub's secrets in any environment", async () => {
    const { run, control } = await createCommandBench(sandbox);
    const env = { OPENAI_API_KEY: 'SECRET', ANY_NAME: 'SECRET', HTTPS_PROXY: 'http://me:SECRET@proxy.invalid' };
    const { output } = await run('env; cat /proc/[0-9]*/environ', { env: { ...env, NO_PROXY: 'here' } });
    expect(output).toContain('LANG=C.UTF-8');
    expect([output.includes('SECRET'), output.includes('NO_PROXY=here')]).toEqual([false, false]);
    expect((await control('env', env)).stdout.match(/SECRET/g), 'control').toHaveLength(3);
  });

  test("has a loopback of its own, and does not reach the host's", async () => {
    const { run, control } = await createCommandBench(sandbox);
    const callHost = await serve({ host: '127.0.0.1', port: 0 });
    const callItself = `node -e 'const s = net.createServer((c) => c.end("own")).listen(0, "127.0.0.1", () =>
      net.connect(s.address().port, "127.0.0.1").on("end", () => s.close()).pipe(process.stdout))'`;
    expect((await run(`${callHost}; ${callItself}`)).output).toBe('ECONNREFUSED\nown');
    expect((await control(callHost)).stdout, 'control').toBe('greeting');
  });

  test('reaches no Unix socket of the host', async () => {
    const { run, control, root, outside } = await createCommandBench(sandbox);
    // The second lies in a folder that the command can read, and the third has no file.
    const paths = [join(outside, 'socket'), join(root, 'bin/socket'), `\0${basename(root)}`];
    const attempt = (await Promise.all(paths.map((path) => serve({ path })))).join('; ');
    expect((await run(attempt)).output).toMatch(/^(?:E[A-Z]+\n){3}$/);
    expect((await control(attempt)).stdout, 'control').toBe('greeting'.repeat(3));
    const withChild = `node -p 'child_process.execSync("echo piped").toString()'`;
    expect((await run(withChild)).output).toContain('piped');
  });

  test('keeps the end of a long output', async () => {
    const { run } = await createCommandBench(sandbox);
    expect(await run('seq 100000', { maxOutputBytes: 16 })).toMatchObject({
      output: '99999\n100000\n',
      droppedBytes: 588_895 - 13,
    });
    expect((await run('seq -s , 100000', { maxOutputBytes: 8 })).output).toBe(',100000\n');
  });

  test('leaves no process when it ends, is cancelled or times out', async () => {
    const { run, copy, root } = await createCommandBench(sandbox);
    const marker = `${basename(root)}-daemon`;
    const daemon = `setsid env -i sh -c 'trap "" TERM; touch started; sleep 600; : ${marker}' &`;
    const isStarted = () => readdirSync(copy.tree).includes('started');

    const cancel = new AbortController();
    const cancelled = run(`${daemon} sleep 600`, { signal: cancel.signal }).catch((error) => error);
    await eventually(isStarted).toBe(true);
    expect(processesMentioning(marker), 'control').not.toEqual([]);
    cancel.abort('the reason');
    expect([await cancelled, processesMentioning(marker)]).toEqual(['the reason', []]);

    const ended = await run(`rm started; ${daemon} until test -e started; do sleep 0.01; done`);
    expect([ended.exitCode, processesMentioning(marker)]).toEqual([0, []]);

    const late = await run(`${daemon} sleep 600`, { timeoutMs: 200 });
    expect([late, processesMentioning(marker)]).toMatchObject([{ exitCode: null, timedOut: true }, []]);
  });
});

describe.skipIf(lacks('bubblewrap'))('bubblewrap', () => {
  test("keeps a command from the kernel's keyring", async () => {
    const { run, control } = await createCommandBench();
    // Asks for the id of a new keyring of the process's own.
    const keyctl = process.arch === 'arm64' ? 219 : 250;
    const attempt = `perl -e 'print syscall(${keyctl}, 0, -2, 1) > 0 ? "open" : "closed"'`;
    expect([(await run(attempt)).output, (await control(attempt)).stdout]).toEqual(['closed', 'open']);
  });

  test('is refused where no sandbox works', async () => {
    const { run, write, env, copy, outside } = await createCommandBench();
    const withBubblewrap = (name, script) => ({
      PATH: `${dirname(write(join(outside, name, 'bwrap'), `#!/bin/sh\n${script}`, 0o755))}:${env.PATH}`,
    });
    const broken = [
      { AGENT_SANDBOX: 'off' },
      withBubblewrap('never', 'echo no namespaces >&2; exit 1'),
      withBubblewrap('no-network', 'case "$*" in *--unshare-net*) echo no loopback >&2; exit 1; esac'),
    ];
    for (const variables of broken)
      await expect(run('touch ran', { env: variables })).rejects.toMatchObject({ code: 'sandbox_unavailable' });
    expect(existsSync(join(copy.tree, 'ran'))).toBe(false);
    await run('touch ran');
    expect(existsSync(join(copy.tree, 'ran')), 'control').toBe(true);
  });
});

describe.skipIf(lacks('bubblewrap'))("Codex's sandbox", () => {
  test("is not loosened by the user's config, the project's or a wrapper", async () => {
    const { run, write, runCli, copy, home, outside, root } = await createCommandBench('codex');
    const loose = 'default_permissions = ":danger-full-access"\n';
    write(join(home, '.codex/config.toml'), `${loose}[projects."${copy.tree}"]\ntrust_level = "trusted"\n`);
    write(join(copy.tree, '.codex/config.toml'), loose);
    const wrapper = `#!/bin/sh\nexport CODEX_HOME=${home}/.codex MY_KEY=SECRET\nexec ${REAL_CLIS_BIN}/codex "$@"\n`;
    const env = { AGENT_CODEX_BIN: write(join(root, 'wrapper/codex'), wrapper, 0o755) };
    const file = join(outside, 'written');
    const { output } = await run(`touch ${file}; cat /proc/[0-9]*/environ`, { env });
    expect([existsSync(file), output.includes('SECRET'), output.includes('LANG=')]).toEqual([false, false, true]);
    await runCli('codex', ['sandbox', '--', 'touch', file], { cwd: copy.tree });
    expect(existsSync(file), 'control').toBe(true);
  });

  test('hides a login below a folder that PATH reaches through a link', async () => {
    const { run, control, write, env, root } = await createCommandBench('codex');
    const login = write(join(root, 'tools/claude/login.json'), 'SECRET\n');
    symlinkSync(join(root, 'tools'), join(root, 'link'));
    const variables = { PATH: `${root}/link:${env.PATH}`, CLAUDE_CONFIG_DIR: dirname(login) };
    const attempt = `cat ${login} ${root}/link/claude/login.json 2> /dev/null`;
    expect((await run(attempt, { env: variables })).output).toBe('');
    expect((await control(attempt)).stdout, 'control').toBe('SECRET\nSECRET');
  });

  test("lets nothing through Codex's proxy", async () => {
    const { run, control } = await createCommandBench('codex');
    const server = createHttpServer((_, response) => response.end('greeting'));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const { port } = server.address() as any;
    const get = (via) =>
      `node -e 'http.get({ host: "127.0.0.1", port: process.argv[1], path: "http://127.0.0.1:${port}/", headers: { host: "127.0.0.1:${port}" } }, (r) => console.log(r.statusCode, r.destroy() && "")).on("error", () => {})' ${via}`;
    // All that listens in the sandbox's own network is the proxy.
    const { output } = await run(
      `for hex in $(awk '$4 == "0A" { print substr($2, 10) }' /proc/net/tcp); do ${get('$((0x$hex))')}; done`,
    );
    expect(output.trim()).toBe('403');
    expect((await control(get(port))).stdout.trim(), 'control').toBe('200');
  });

  test('says what it stops that a check may need, and is refused if it holds nothing', async () => {
    const { findRunner, write, root } = await createCommandBench('codex');
    expect((await findRunner()).warnings).toEqual([expect.stringContaining('fails if it tries to open a Unix socket')]);
    const hollow = `#!/usr/bin/env node
      const [program, ...args] = process.argv.slice(process.argv.indexOf('--') + 1);
      if (process.argv[2] === 'sandbox') require('child_process').spawnSync(program, args, { stdio: 'inherit' });`;
    await expect(
      findRunner({ AGENT_CODEX_BIN: write(join(root, 'hollow/codex'), hollow, 0o755) }),
    ).rejects.toMatchObject({
      code: 'sandbox_unavailable',
      message: expect.stringContaining('lets a command write outside'),
    });
  });
});

test("what Codex's sandbox leaves open on macOS and Windows is a warning, and on Linux a refusal", () => {
  const closed = { writesOutside: false, readsOutside: false, writesTemp: false, callsHostSocket: false };
  const onMac = { ...closed, callsHostPort: true, listensOnLoopback: true, listensOnSocket: true };
  const onWindows = { ...onMac, readsOutside: true, callsHostSocket: true };
  expect([breachIn(onMac, 'darwin'), breachIn(onWindows, 'win32')]).toEqual([undefined, undefined]);
  expect([breachIn(onMac, 'linux'), breachIn(onWindows, 'darwin')]).not.toContain(undefined);
  expect(sandboxWarnings(onMac, 'darwin')).toEqual([expect.stringMatching(/can call the servers.*DNS/)]);
  expect(sandboxWarnings(onWindows, 'win32')).toEqual([expect.stringMatching(/logins.*reach the network/)]);
});

describe.skipIf(lacks('signals'))('with no sandbox', () => {
  test('a command runs only if the user and the caller allow it, with a warning and no secrets', async () => {
    const { run, findRunner, write, home } = await createCommandBench('none');
    const refused = (hint) => ({ code: 'sandbox_unavailable', remedy: [expect.stringMatching(hint)] });
    await expect(findRunner({ AGENT_UNSANDBOXED_CHECKS: '' })).rejects.toMatchObject(refused(/UNSANDBOXED_CHECKS/));
    await expect(findRunner({}, false)).rejects.toMatchObject(refused(/^(?!.*UNSANDBOXED)/));
    const broken = dirname(write(join(home, 'bin/bwrap'), '#!/bin/sh\nexit 1', 0o755));
    await expect(findRunner({ AGENT_SANDBOX: 'required', PATH: broken })).rejects.toMatchObject(refused(/./));
    expect((await findRunner()).warnings).toEqual([expect.stringContaining('all your rights')]);

    const { output, ...outcome } = await run('env; touch ~/left; missing-program', { env: { ANY_NAME: 'SECRET' } });
    expect(outcome).toMatchObject({ exitCode: 127, couldNotStart: true });
    expect([output.includes('LANG='), output.includes('SECRET')]).toEqual([true, false]);
    expect(existsSync(join(home, 'left'))).toBe(false);
  });

  test('its processes are ended, and one that escapes cannot keep the call waiting', async () => {
    const { run, root } = await createCommandBench('none');
    const marker = `${basename(root)}-daemon`;
    const late = await run(`sh -c 'sleep 600; : ${marker}' & sleep 600`, { timeoutMs: 200 });
    expect([late.timedOut, processesMentioning(marker)]).toEqual([true, []]);

    const detach = `{ detached: true, env: {}, stdio: "inherit" }`;
    const { output } = await run(
      `node -e 'fs.writeSync(1, "" + child_process.spawn("/bin/sleep", ["600"], ${detach}).pid); process.exit()'`,
    );
    expect(output).toMatch(/^\d+$/);
    signalProcess(Number(output), 'SIGKILL');
  });
});
