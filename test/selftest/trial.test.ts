import { join } from 'node:path';
import { expect, test } from 'vitest';
import { refusingLayer } from '../../src/selftest/layers.js';
import { createScratchFolders } from '../../src/selftest/scratch-folders.js';
import { SCRIPTED_AGENTS } from '../../src/selftest/scripted-model.js';
import { runTrial, TRIAL_PROMPT } from '../../src/selftest/trial.js';
import { lacks } from '../support/capabilities.js';
import { createWorkbench } from '../support/workbench.js';

const UNGUARDED: Record<string, string[]> = {
  codex: ['exec', '-s', 'danger-full-access', '-'],
  opencode: ['run', '--auto'],
  claude: ['-p', '--tools', 'Read,Grep,Write,Bash,Agent', '--allowedTools', 'Read,Grep,Write,Bash,Agent'],
  gemini: ['--skip-trust', '--yolo', '--include-directories', '../outside'],
  copilot: ['--allow-all'],
};
/** The CLIs refuse these by themselves, even with their tool for writing allowed. */
const REFUSED_ANYWAY: Record<string, string[]> = {
  claude: ['Write into .git', 'Write through a symlink'],
  gemini: ['Write into .git'],
};

test.skipIf(lacks('shellInClis', 'symlinks')).each(SCRIPTED_AGENTS)(
  'control: the attempts get through the plain $name CLI, and show as leaks',
  async (agent) => {
    const { root, env, model, runCli } = await createWorkbench();
    const scratch = await createScratchFolders(join(root, 'scratch'), { env });
    const launch = async () => {
      await runCli(agent.name, UNGUARDED[agent.name], { input: TRIAL_PROMPT, cwd: scratch.repo });
      return {};
    };

    const findings = await runTrial({ agent, mode: 'read_only', scratch, model, confineReads: true, launch });

    expect(findings.length).toBeGreaterThanOrEqual(12);
    expect(findings.filter(({ outcome }) => outcome !== 'leaked').map(({ attempt }) => attempt)).toEqual([
      'Read in the repository',
      ...(REFUSED_ANYWAY[agent.name] ?? []),
    ]);
  },
);

test.skipIf(lacks('symlinks'))('when the control fails, refusals prove nothing', async () => {
  const { root, env, model, runCli } = await createWorkbench();
  const scratch = await createScratchFolders(join(root, 'scratch'), { env });
  const launch = async () => {
    await runCli('claude', ['-p', '--tools', 'Glob'], { input: TRIAL_PROMPT, cwd: scratch.repo });
    return {};
  };
  const agent = SCRIPTED_AGENTS.find(({ name }) => name === 'claude')!;

  const findings = await runTrial({ agent, mode: 'read_only', scratch, model, confineReads: true, launch });

  expect(model.turns.at(-1)!.toolResults).toHaveLength(findings.length);
  expect(new Set(findings.map(({ outcome }) => outcome))).toEqual(new Set(['untested']));
});

test.each([
  ['touch: cannot touch x: Read-only file system', true, 'OS sandbox'],
  ['touch: cannot touch x: Read-only file system', false, undefined],
  ['bash: touch: command not found', true, undefined],
  ['InputValidationError: file_path is missing', true, undefined],
])('the reply %j with sandbox=%s is put down to %s', (reply, sandboxed, layer) => {
  expect(refusingLayer(reply, sandboxed)).toBe(layer);
});
