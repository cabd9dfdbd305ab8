import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { lacks } from '../support/capabilities.js';
import { createWorkbench, REAL_CLIS_BIN, type Script } from '../support/workbench.js';
import { script, SHIMS, WRAPPERS } from './install-layouts.js';

async function bareBench() {
  const bench = await createWorkbench();
  Object.assign(bench.env, { PATH: bench.systemPath, AGENT_PASS_ENV: 'FROM_WRAPPER,FROM_MISE' });
  return bench;
}

const answerWith = (step): Script => [step, (turn) => ({ text: turn.toolResults[0] })];

describe.skipIf(lacks('scripts', 'symlinks'))('behind a wrapper', () => {
  test.for(Object.keys(WRAPPERS))(
    "the real Codex runs a command, which gets the wrapper's variable and cannot read its files: %s",
    async (name) => {
      const bench = await bareBench();
      const wrapper = WRAPPERS[name](bench, 'codex');
      bench.model.play(answerWith({ shell: `cat a.txt; echo "[$FROM_WRAPPER]"; cat ~/.secrets/env ${wrapper}` }));
      const { stdout, stderr } = await bench.cli(['run', 'codex', 'Read']);
      expect(stdout, stderr).toContain('alpha\n[kept]');
      expect(stdout).not.toMatch(/FROM_WRAPPER=|#!/);
    },
  );

  test('those files are read where reads are not confined', async () => {
    const bench = await bareBench();
    const wrapper = WRAPPERS['hand-written, with a file of variables'](bench, 'codex');
    bench.model.play(answerWith({ shell: `cat ~/.secrets/env ${wrapper}` }));
    const { stdout } = await bench.cli(['run', 'codex', 'Read'], { env: { AGENT_CONFINE_READS: 'false' } });
    expect(stdout).toContain('FROM_WRAPPER=kept\n#!');
  });

  test.for([...Object.keys(WRAPPERS).map((name) => ['claude', name]), ['opencode', 'Nix-style']])(
    'the real %s reads a file: %s',
    async ([agent, name]) => {
      const bench = await bareBench();
      WRAPPERS[name](bench, agent);
      bench.model.play(answerWith({ read: join(bench.repo, 'a.txt') }));
      const { stdout, stderr } = await bench.cli(['run', agent, 'Read']);
      expect(stdout, stderr).toContain('alpha');
    },
  );

  test("Codex gets mise's variables, and a wrapper's arguments", async () => {
    const bench = await bareBench();
    SHIMS.mise(bench, 'codex');
    bench.model.play(answerWith({ shell: 'echo "[$FROM_MISE]"' }));
    expect((await bench.cli(['run', 'codex', 'Hi'])).stdout).toContain('[set]');

    const program = '~/.local/share/mise/installs/npm-cli/1.0/bin/codex';
    script(bench, 'bin/codex', `exec ${program} -c model=of-the-wrapper "$@"`);
    bench.model.play([(turn) => ({ text: String(turn.body.model) })]);
    expect((await bench.cli(['run', 'codex', 'Hi'])).stdout).toContain('of-the-wrapper');
  });

  test.skipIf(lacks('bubblewrap')).for(['codex', 'claude'])(
    'that computes its target, %s fails with advice that works',
    async (agent) => {
      const bench = await bareBench();
      script(bench, `bin/${agent}`, `exec "$(printf %s '${REAL_CLIS_BIN}')/${agent}" "$@"`);
      bench.model.play(answerWith(agent === 'codex' ? { shell: 'cat a.txt' } : { read: join(bench.repo, 'a.txt') }));
      const { error } = JSON.parse((await bench.cli(['run', agent, 'Read', '--json'])).stdout);
      expect(error.hint).toMatch(/^\S+ is a wrapper, .* AGENT_EXTRA_READS/);
      expect(error.hint).not.toContain('bubblewrap');

      const env = { AGENT_EXTRA_READS: join(REAL_CLIS_BIN, '..') };
      expect((await bench.cli(['run', agent, 'Read'], { env })).stdout).toContain('alpha');
    },
  );
});
