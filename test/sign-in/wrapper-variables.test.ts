import { existsSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, test } from 'vitest';
import { openCli } from '../../src/agents/open-cli.js';
import { writeConfigCopy } from '../../src/agents/opencode/user-config.js';
import { buildAgentTable } from '../../src/agents/table.js';
import { createHub } from '../../src/hub/hub.js';
import { lacks } from '../support/capabilities.js';
import { createWorkbench, REAL_CLIS_BIN, type Script } from '../support/workbench.js';
import { script } from './install-layouts.js';

/** A wrapper around a program that prints its environment. `RUN` in `text` stands for that program and the arguments. */
async function wrap(agent: string, text: string) {
  const bench = await createWorkbench();
  const behind = script(bench, `real/${agent}`, 'env');
  script(bench, 'inner', 'export CODEX_HOME="$ACCOUNT/inner"', `exec ${behind} "$@"`);
  bench.write(join(bench.home, 'vars'), `CODEX_HOME=${bench.home}/listed\n`);
  const wrapper = script(bench, `bin/${agent}`, text.replaceAll('RUN', `${behind} "$@"`));
  const env = { HOME: bench.home, PATH: `${bench.home}/bin:${bench.systemPath}`, ANTHROPIC_API_KEY: 'mine' };
  const open = () => openCli(buildAgentTable(env).require(agent), createHub(env));
  return { bench, behind, wrapper, env, open };
}

const refusal = (reason: string) =>
  expect.objectContaining({ code: 'invalid_setting', message: expect.stringContaining(reason) });

describe.skipIf(lacks('scripts'))("a wrapper's variables", () => {
  test.for([
    'export CODEX_HOME="$HOME/.codex work"\nexec RUN',
    'CODEX_HOME=~/work exec RUN',
    'exec env CODEX_HOME="${HOME}/work" RUN',
    'exec /usr/bin/env -u ANTHROPIC_API_KEY "CODEX_HOME=$HOME/work" RUN',
    'unset GIT_CONFIG_COUNT; export CODEX_HOME=/work; exec RUN',
    'set -eu; base=$HOME/a; CODEX_HOME=$base/b; export CODEX_HOME; RUN -c model=x',
    'export CODEX_HOME="${CODEX_HOME:-$HOME/work}"; unset ANTHROPIC_API_KEY; exec RUN',
    ': "${CODEX_HOME:=$HOME/work}"; export CODEX_HOME; exec RUN',
    'export CODEX_HOME="$(cd "$(dirname "$0")" && pwd)/work"; exec RUN',
    'set -a\n[ -f ~/vars ] && . ~/vars\nexec RUN',
    'if [ -f ~/vars ]; then\n. ~/vars\nfi\nexport CODEX_HOME\nexec RUN',
    'echo "$@" >/dev/null\ncase $1 in\n a) true;;\nesac\nexport CODEX_HOME=/work\nexec RUN',
    'helper() {\n ls "$@"\n}\nexport CODEX_HOME=/work\nexec RUN',
    'export ACCOUNT=/work; exec ~/inner "$@"',
    'export CODEX_HOME="${CODEX_HOME:-/a}/b"; exec RUN',
    'CODEX_HOME=/not/exported\nHOME=/other true\nexec RUN',
  ])('are those that the CLI gets, by hand and in a run: %j', async (text) => {
    const { wrapper, env, open } = await wrap('codex', text);
    const cli = open();
    const printed = await Promise.all([
      execa(wrapper, { env, extendEnv: false }),
      execa(cli.executable.command, { env: cli.env, extendEnv: false }),
    ]);
    for (const { stdout } of printed)
      for (const name of ['CODEX_HOME', 'ANTHROPIC_API_KEY'])
        expect(cli.env[name]).toBe(new RegExp(`^${name}=(.*)`, 'm').exec(stdout)?.[1]);
  });

  test.for([
    'export CODEX_HOME="$(cat ~/account)"; exec RUN',
    'export CODEX_HOME="$PWD/.codex"; exec RUN',
    'export CODEX_HOME="${HOME%x}/work"; exec RUN',
    'case $PWD in\n */work/*) dir=a;;\n *) dir=b;;\nesac\nexport CODEX_HOME=$HOME/$dir\nexec RUN',
    '[ -d .work ] &&\n export CODEX_HOME=/work\nexec RUN',
    'if [ -d .work ]; then exec RUN; fi\nexport CODEX_HOME=/work\nexec RUN',
    'main() {\n CODEX_HOME=/work RUN\n}\nmain "$@"',
    'read CODEX_HOME < ~/account; export CODEX_HOME; exec RUN',
    'export $(cat ~/vars); exec RUN',
    'exec env CODEX_HOME=~/work RUN',
    'set -gx CODEX_HOME /work\nRUN',
  ])('are refused where the folder cannot be worked out: %j', async (text) => {
    expect((await wrap('codex', text)).open).toThrow(refusal('sets CODEX_HOME in a way'));
  });

  test.for([
    ['codex', 'export CODEX_HOME="~/work"; exec RUN', 'not an absolute path'],
    ['codex', 'GIT_CONFIG_COUNT=0 RUN --search', 'changes GIT_CONFIG_COUNT'],
    ['claude', 'HOME=$HOME/work exec RUN', 'changes HOME'],
    ['opencode', 'export OPENCODE_CONFIG=/work.json; exec RUN --print-logs', 'changes OPENCODE_CONFIG,'],
    ['opencode', 'export XDG_CONFIG_HOME="$(cat ~/account)"; exec RUN', 'changes XDG_CONFIG_HOME'],
    ['opencode', 'export OPENCODE_PURE=1; set -- --print-logs "$@"; exec RUN', 'changes OPENCODE_PURE'],
    ['opencode', 'exec env -i HOME="$HOME" RUN', 'changes XDG_CONFIG_HOME'],
  ])('are refused for %s: %j', async ([agent, text, reason]) => {
    expect((await wrap(agent, text)).open).toThrow(refusal(reason));
  });

  test('are refused where a script in another language sets the folder', async () => {
    const { bench, wrapper, open } = await wrap('codex', '');
    const start = "require('child_process').spawn('/real/codex', process.argv.slice(2));";
    bench.write(wrapper, `#!/usr/bin/env node\nprocess.env.CODEX_HOME = '/work';\n${start}`, 0o755);
    expect(open).toThrow(refusal('sets CODEX_HOME in a way'));
  });

  test("never undo one that points OpenCode to the hub's config", async () => {
    const { bench, behind, open } = await wrap('opencode', '');
    const names = Object.keys(writeConfigCopy({}, bench.outside)).filter((name) => !name.endsWith('AUTOUPDATE'));
    for (const name of [...names, 'OPENCODE_AUTH_CONTENT']) {
      script(bench, 'bin/opencode', `export ${name}=/work OTHER=kept`, `exec ${behind} "$@"`);
      expect(open(), name).toMatchObject({ executable: { command: behind }, env: { [name]: '/work', OTHER: 'kept' } });
    }
  });
});

describe.skipIf(lacks('scripts'))("behind a second account's wrapper", () => {
  async function secondAccount(agent: string, variables: string) {
    const bench = await createWorkbench();
    const wrapper = script(bench, `bin/${agent}`, `export ${variables}`, `exec "${REAL_CLIS_BIN}/${agent}" "$@"`);
    const run = async (step: Script[number]) => {
      bench.model.play([step, (turn) => ({ text: `Got: ${turn.toolResults[0]}` })]);
      const env = { [`AGENT_${agent.toUpperCase()}_BIN`]: wrapper };
      const { stdout, stderr } = await bench.cli(['run', agent, 'Go'], { env });
      expect(stdout, stderr).toContain('Got: ');
      return stdout;
    };
    const move = (from: string, to: string) => renameSync(join(bench.home, from), join(bench.home, to));
    return { bench, run, move, read: { read: join(bench.repo, 'a.txt') } };
  }

  test('the real Codex works in that folder', async () => {
    const { bench, run, move } = await secondAccount('codex', 'CODEX_HOME="$HOME/work"');
    move('.codex', 'work');
    expect(await run({ shell: 'cat a.txt' })).toContain('alpha');
    expect(existsSync(join(bench.home, 'work/sessions'))).toBe(true);
  });

  test('the real Claude Code keeps the deny rules of that folder', async () => {
    const { bench, run, move, read } = await secondAccount('claude', 'CLAUDE_CONFIG_DIR="$HOME/work"');
    move('.claude', 'work');
    expect(await run(read)).toContain('alpha');
    const file = join(bench.home, 'work/settings.json');
    const settings = JSON.parse(readFileSync(file, 'utf8'));
    bench.write(file, JSON.stringify({ ...settings, permissions: { deny: ['Read(**/a.txt)'] } }));
    expect(await run(read)).not.toContain('alpha');
  });

  test('the real OpenCode keeps the deny rules of that config', async () => {
    const variables = 'XDG_DATA_HOME="$HOME/data" XDG_CONFIG_HOME="$HOME/work" OPENCODE_CONFIG="$HOME/more.json"';
    const { bench, run, move, read } = await secondAccount('opencode', variables);
    move('.config', 'work');
    expect(await run(read)).toContain('alpha');
    bench.write(join(bench.home, 'more.json'), JSON.stringify({ permission: { read: { '*a.txt': 'deny' } } }));
    expect(await run(read)).not.toContain('alpha');
    expect(existsSync(join(bench.home, 'data/opencode/log'))).toBe(true);
  });
});
