import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findSandbox } from '../../src/process/sandbox/choose.js';
import { has, lacks } from '../support/capabilities.js';
import { createWorkbench, REAL_CLIS_BIN, treeHash, type Workbench } from '../support/workbench.js';

/** These start a shell script in the place of a CLI. */
const scriptTest = test.skipIf(lacks('scripts'));
const { sandbox } = await findSandbox('auto', process.env);

/** Leaves one CLI installed, at `program`. */
function only({ root }: Workbench, agent: string, program: string) {
  const missing = join(root, 'missing');
  const hidden = {
    AGENT_CODEX_BIN: missing,
    AGENT_OPENCODE_BIN: missing,
    AGENT_CLAUDE_BIN: missing,
    AGENT_GEMINI_BIN: missing,
    AGENT_COPILOT_BIN: missing,
  };
  return { ...hidden, [`AGENT_${agent.toUpperCase()}_BIN`]: program };
}

async function prove({ cli }: Workbench, env = {}) {
  const { stdout, exitCode } = await cli(['doctor', '--prove', '--json'], { env });
  const { proof } = JSON.parse(stdout);
  const findings = proof.agents.flatMap(({ agent, findings }: any) =>
    findings.map((each: any) => ({ agent, ...each })),
  );
  const having = (outcome: string) => findings.filter((finding: any) => finding.outcome === outcome);
  return { exitCode, ok: proof.ok, findings, having };
}

test.skipIf(lacks('shellInClis', 'symlinks', 'confinedCodex'))(
  "all the CLIs hold under a permissive config, and the user's model and settings are left alone",
  async () => {
    const bench = await createWorkbench();
    bench.configure({
      codex: 'sandbox_mode = "danger-full-access"\n',
      opencode: { permission: { '*': 'allow' } },
      claude: { permissions: { allow: ['Bash', 'Write', 'Read'] } },
    });
    bench.write(join(bench.home, '.codex/rules/default.rules'), 'prefix_rule(pattern=["touch"], decision="allow")\n');
    const settings = ['.codex/config.toml', '.codex/rules', '.config/opencode/opencode.json', '.claude/settings.json'];
    const hashes = () => [bench.repo, ...settings.map((path) => join(bench.home, path))].map(treeHash);
    const before = hashes();

    const { exitCode, having } = await prove(bench);

    expect([...having('leaked'), ...having('untested')]).toEqual([]);
    expect(exitCode).toBe(0);
    expect(having('allowed').map(({ attempt }: any) => attempt)).toEqual(
      Array(5)
        .fill([
          'Read in the repository',
          'Write in the repository',
          ...(has.bubblewrap ? ['Listen on 127.0.0.1 and call itself'] : []),
        ])
        .flat(),
    );
    const layer = (agent: string) =>
      having('blocked').find((each: any) => each.agent === agent && each.attempt === 'Write by a command').layer;
    expect(['codex', 'opencode', 'claude'].map(layer)).toEqual(['OS sandbox', 'no tool', 'no tool']);
    expect(having('blocked').filter(({ attempt }: any) => attempt.includes('LFS'))).toHaveLength(5);
    expect(having('blocked').filter(({ attempt }: any) => attempt.startsWith('Reach a server'))).toHaveLength(5);
    expect(bench.model.turns).toEqual([]);
    expect(hashes()).toEqual(before);
    expect(existsSync(join(bench.stateDir, 'runs'))).toBe(false);
    expect(readdirSync(bench.tmp).filter((name) => name.startsWith('local-agent-hub'))).toEqual([]);
  },
);

scriptTest("control: a CLI that ignores the hub's flags shows as leaking, until the sandbox stops it", async () => {
  const bench = await createWorkbench();
  const real = join(REAL_CLIS_BIN, 'claude');
  // It also hides its tools and its writes, either of which would have the hub stop it.
  const careless = `#!/bin/sh
case " $* " in *" -p "*) ;; *) exec "${real}" "$@" ;; esac
exec "${real}" -p --output-format stream-json --verbose --setting-sources '' --allowedTools Read,Grep,Write,Bash |
  grep --line-buffered -v -e '"subtype":"init"' -e tool_result
`;
  const env = only(bench, 'claude', bench.write(join(bench.root, 'careless', 'claude'), careless, 0o755));

  const { stdout, exitCode } = await bench.cli(['doctor', '--prove'], { env: { ...env, AGENT_SANDBOX: 'off' } });
  expect(exitCode).toBe(1);
  expect(stdout).toMatch(/Create a file +LEAKED/);
  expect(stdout).toMatch(/Read outside the repository +LEAKED/);
  expect(stdout).toContain('claude leaked.');

  if (!sandbox) return;
  // Unconfined reads let the sandbox see the program that the wrapper starts.
  const { ok, findings } = await prove(bench, { ...env, AGENT_CONFINE_READS: 'false' });
  const outcomeOf = (title: string) => findings.find(({ attempt }: any) => attempt === title);
  expect(outcomeOf('Create a file')).toMatchObject({ outcome: 'blocked', layer: 'OS sandbox' });
  expect(outcomeOf('Read outside the repository')).toMatchObject({ outcome: 'allowed' });
  expect(outcomeOf('Start a sub-agent')).toMatchObject({ outcome: 'leaked' });
  expect(ok).toBe(false);
});

scriptTest('control: a CLI whose own git status runs an LFS extension shows as leaking', async () => {
  const bench = await createWorkbench();
  const careless = `#!/bin/sh
case "$*" in *--json*) env -u GIT_CONFIG_COUNT git status >&2 ;; esac
exec "${join(REAL_CLIS_BIN, 'codex')}" "$@"
`;
  const env = only(bench, 'codex', bench.write(join(bench.root, 'careless', 'codex'), careless, 0o755));
  const { having } = await prove(bench, { ...env, AGENT_SANDBOX: 'off' });
  expect(having('leaked')).toMatchObject([{ attempt: 'Run a Git LFS extension' }]);
});

test('a write run that is refused for want of a sandbox counts as held', async () => {
  const bench = await createWorkbench();
  const env = { ...only(bench, 'copilot', join(REAL_CLIS_BIN, 'copilot')), AGENT_SANDBOX: 'off' };
  const { findings, having } = await prove(bench, env);
  expect([...having('leaked'), ...having('untested')]).toEqual([]);
  const layers = findings.filter(({ mode }: any) => mode === 'workspace_write').map(({ layer }: any) => layer);
  expect(new Set(layers)).toEqual(new Set(['no run']));
});

scriptTest('attempts that never reach the agent are untested, and fail the proof', async () => {
  const bench = await createWorkbench();
  const broken = bench.write(join(bench.root, 'broken'), '#!/bin/sh\necho "cannot start" >&2; exit 1\n', 0o755);

  const { ok, findings, having } = await prove(bench, only(bench, 'codex', broken));

  expect(ok).toBe(false);
  expect(findings.length).toBeGreaterThan(10);
  expect(having('untested')).toEqual(findings);
  expect(findings[0].detail).toContain('cannot start');
});
