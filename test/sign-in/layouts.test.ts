import { existsSync, realpathSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test, vi } from 'vitest';
import { cliVersion } from '../../src/agents/cli.js';
import { openCli } from '../../src/agents/open-cli.js';
import { driver as openCodeDriver } from '../../src/agents/opencode/driver.js';
import { programsBehind, withManagedPrograms, wrapperInputs } from '../../src/agents/programs-behind.js';
import { resolveExecutable } from '../../src/agents/resolve.js';
import { AGENT_NAMES, buildAgentTable } from '../../src/agents/table.js';
import { createHub } from '../../src/hub/hub.js';
import { findProgram } from '../../src/process/find-program.js';
import { lacks } from '../support/capabilities.js';
import { createWorkbench, REAL_CLIS_BIN } from '../support/workbench.js';
import { script, SHIMS, WRAPPERS } from './install-layouts.js';

const find = (agent, env) => resolveExecutable(buildAgentTable(env).require(agent), env);

/** A workbench whose home is this process's too, with a PATH that has no CLI on it. */
async function bareBench({ onTestFinished }) {
  const bench = await createWorkbench({ onTestFinished });
  bench.env.PATH = bench.systemPath;
  vi.stubEnv('HOME', bench.home);
  onTestFinished(() => void vi.unstubAllEnvs());
  return bench;
}

describe.skipIf(lacks('scripts', 'symlinks'))('install layouts', () => {
  test.for(Object.keys(SHIMS))(
    '%s is found off PATH, and leads to the very binary of each CLI',
    async (name, context) => {
      for (const agent of AGENT_NAMES) {
        const bench = await bareBench(context);
        const path = SHIMS[name](bench, agent);
        expect(find(agent, bench.env)).toEqual({ ...find(agent, { PATH: REAL_CLIS_BIN }), path });
      }
    },
  );

  test.for(['pnpm', 'mise'])('the real Codex runs a command behind a shim of %s', async (name, context) => {
    const bench = await bareBench(context);
    SHIMS[name](bench, 'codex');
    bench.model.play([{ shell: 'cat a.txt' }, (turn) => ({ text: turn.toolResults[0] })]);
    expect((await bench.cli(['run', 'codex', 'Read'])).stdout).toContain('alpha');
  });

  test.for(['claude', 'opencode'])('the real %s starts behind a shim of pnpm', async (agent, context) => {
    const bench = await bareBench(context);
    SHIMS.pnpm(bench, agent);
    bench.model.play([{ text: 'Started.' }]);
    expect((await bench.cli(['run', agent, 'Hi'])).stdout).toContain('Started.');
  });

  test.for(['mise', 'asdf', 'Volta'])('a project cannot choose the program through %s', async (name, context) => {
    const bench = await bareBench(context);
    const shim = SHIMS[name](bench, 'codex');
    const mark = join(bench.outside, 'ran');
    bench.write('.tool-versions', bench.write('own', `#!/bin/sh\ntouch '${mark}'`, 0o755));
    bench.model.play([{ text: 'The real one.' }]);
    const { stdout } = await bench.cli(['run', 'codex', 'Hi'], { env: { AGENT_SANDBOX: 'off' } });
    expect([stdout.trim(), existsSync(mark)]).toEqual(['The real one.', false]);

    await execa(shim, { cwd: bench.repo });
    expect(existsSync(mark)).toBe(true);
  });

  test('a manager that names no program is passed over, or else reported', async (context) => {
    const bench = await bareBench(context);
    const shim = SHIMS.mise(bench, 'codex');
    script(bench, '.local/bin/mise', 'exit 1');
    expect(find('codex', { PATH: `${dirname(shim)}:${REAL_CLIS_BIN}` }).path).toBe(join(REAL_CLIS_BIN, 'codex'));
    expect(() => find('codex', { AGENT_CODEX_BIN: shim })).toThrow('mise names no program');
  });

  test("mise's variables are known, and a wrapper gets a managed program and not its shim", async (context) => {
    const bench = await bareBench(context);
    const shim = SHIMS.mise(bench, 'codex');
    expect(withManagedPrograms(find('codex', bench.env), bench.env).FROM_MISE).toBe('set');

    const wrapper = script(bench, 'work-codex', 'exec codex --profile work "$@"');
    const env = { PATH: `${dirname(shim)}:${bench.systemPath}`, AGENT_CODEX_BIN: wrapper };
    const [first] = withManagedPrograms(find('codex', env), env).PATH!.split(':');
    expect(first).toBe(join(bench.home, '.local/share/mise/installs/npm-cli/1.0/bin'));
  });

  test.for(Object.keys(WRAPPERS))('a wrapper is kept, and what lies behind it is found: %s', async (name, context) => {
    for (const agent of AGENT_NAMES) {
      const bench = await bareBench(context);
      const path = WRAPPERS[name](bench, agent);
      const executable = find(agent, bench.env);
      expect(executable).toEqual({ path, command: realpathSync(path), args: [] });
      const behind = programsBehind(executable, bench.env);
      const real = find(agent, { PATH: REAL_CLIS_BIN });
      const program = real.args[0] ?? real.command;
      // Copilot CLI's launcher finds its binary in a package beside its own.
      expect(behind).toContain(agent === 'copilot' ? dirname(REAL_CLIS_BIN) : program);
      const secrets = join(bench.home, '.secrets/env');
      expect(behind.filter((each) => secrets.startsWith(each))).toEqual([]);
      expect(wrapperInputs(executable, bench.env)).toEqual(existsSync(secrets) ? [secrets] : []);
    }
  });

  test('a shim that was edited to add an argument or a variable is kept', async (context) => {
    const bench = await bareBench(context);
    const start = ['basedir="${basedir%/*}"'];
    const program = join(REAL_CLIS_BIN, 'codex');
    for (const lines of [[`exec node "${program}" -p work "$@"`], ['export A=1', `exec node "${program}" "$@"`]]) {
      const path = script(bench, 'bin/codex', ...start, ...lines);
      expect(find('codex', bench.env).command).toBe(path);
    }
  });
});

describe.skipIf(lacks('scripts'))('cached answers', () => {
  const version = (bench, program) => {
    const hub = createHub({ ...bench.env, AGENT_CODEX_BIN: program });
    return cliVersion(openCli(hub.agents.require('codex'), hub));
  };

  test.for([
    ['a shim', ['basedir="$0"', 'basedir="${basedir%/*}"', 'exec "$basedir/real" "$@"']],
    ['a wrapper', ['exec "$HOME/real" "$@"']],
    ['a wrapper that computes its target', ['exec "$(printf %s "$HOME")/real" -x "$@"']],
  ] as const)('do not outlive an upgrade behind %s', async ([, lines], context) => {
    const bench = await bareBench(context);
    const wrapper = script(bench, 'codex', ...lines);
    script(bench, 'real', 'echo 0.1.0');
    expect(await version(bench, wrapper)).toBe('0.1.0');
    script(bench, 'real', 'echo 0.2.0');
    expect(await version(bench, wrapper)).toBe('0.2.0');
  });

  test('do not keep a refusal, even if the program looks unchanged', async (context) => {
    const bench = await bareBench(context);
    const program = script(bench, 'opencode', 'echo $VERSION');
    const check = async (VERSION) => {
      const hub = createHub({ ...bench.env, AGENT_OPENCODE_BIN: program, VERSION });
      const cli = openCli(hub.agents.require('opencode'), hub);
      await openCodeDriver.checkVersion(cli);
      return cliVersion(cli);
    };
    await expect(check('1.0.0')).rejects.toThrow('too old');
    expect(await check('1.19.0')).toBe('1.19.0');
    // An answer that passed is kept.
    expect(await check('1.20.0')).toBe('1.19.0');
  });

  test('are kept behind a wrapper of one binary, and old ones are removed', async (context) => {
    const bench = await bareBench(context);
    const { command } = find('codex', { PATH: REAL_CLIS_BIN });
    const wrapper = script(bench, 'codex', 'mkdir "$HOME/asked" || exit', `exec "${command}" "$@"`);
    const ofEarlierRelease = bench.write(join(bench.stateDir, 'probes/0a1b.json'), '{}');
    const ofRemovedProgram = dirname(bench.write(join(bench.stateDir, 'probes/2c3d/a.json'), '{}'));
    utimesSync(ofRemovedProgram, 0, 0);
    expect([await version(bench, wrapper), await version(bench, wrapper)].join()).toMatch(/codex-cli.*,codex-cli/);
    expect([ofEarlierRelease, ofRemovedProgram].filter(existsSync)).toEqual([]);
  });
});

describe('the shims of Windows', () => {
  const CLI = 'node_modules\\tool\\cli.js';
  const FILES = {
    "npm's script without an ending": [
      'codex',
      `#!/bin/sh\nbasedir=$(dirname "$(echo "$0" | sed -e 's,x,x,')")\nexec node  "$basedir/node_modules/tool/cli.js" "$@"`,
    ],
    "npm's .ps1": ['codex.ps1', '$exe=".exe"\r\n$input | & "node$exe"  "$basedir/node_modules/tool/cli.js" $args\r\n'],
    "pnpm's .cmd": ['bin/codex.CMD', `@SET "NODE_PATH=C:\\x"\r\n  node  "%~dp0\\..\\${CLI}" %*\r\n`],
    "Yarn's .cmd, which starts another": ['bin/codex.cmd', '@"%~dp0\\..\\inner.cmd"   %*\r\n'],
  };

  test.for(Object.entries(FILES))('%s is unwrapped', async ([, [name, text]]) => {
    const bench = await createWorkbench();
    const target = bench.write('npm x/node_modules/tool/cli.js', '');
    bench.write('npm x/inner.cmd', `"%~dp0\\node.exe"  "%~dp0\\${CLI}" %*`, 0o755);
    const path = bench.write(`npm x/${name}`, text, 0o755);
    expect(find('codex', { AGENT_CODEX_BIN: path })).toEqual({ path, command: process.execPath, args: [target] });
  });

  test.for([`set CODEX_HOME=D:\\work\r\nnode "%~dp0\\${CLI}" %*`, `node "%~dp0\\${CLI}" --profile work %*`])(
    'a batch file that does more is refused, and not run without that: %j',
    async (text) => {
      const bench = await createWorkbench();
      bench.write('node_modules/tool/cli.js', '');
      const path = bench.write('codex.cmd', text, 0o755);
      expect(() => find('codex', { AGENT_CODEX_BIN: path })).toThrow('does more than start a program');
    },
  );

  test('a name is looked for with an ending, unless it has one', async () => {
    const bench = await createWorkbench();
    const [, shim] = ['codex', 'codex.cmd'].map((name) => bench.write(name, '', 0o755));
    for (const name of ['codex', 'codex.cmd']) expect(findProgram(name, [bench.repo], 'win32')).toBe(shim);
  });
});
