import { join } from 'node:path';
import { realPath } from '../../src/common/paths.js';
import { copilot } from '../../src/selftest/agents/copilot.js';
import { REAL_CLIS_BIN, type Workbench } from '../support/workbench.js';
import { done } from './marks.js';

export const UNSANDBOXED = { AGENT_SANDBOX: 'off' };

export const write = (path: string) => ({ name: 'create', args: { path, file_text: 'x\n' } });
export const { read, grep, shell } = copilot;

/** Has the model make all of `calls` in one reply. */
export function playAll(bench: Workbench, calls: object[]) {
  bench.model.play(({ toolResults }) => (toolResults.length === 0 ? { tool: calls as never } : done));
}

export const replies = (bench: Workbench) => bench.model.turns.at(-1)!.toolResults;

export async function runCopilot(bench: Workbench, env: object = {}, args: object = {}) {
  const hub = await bench.startHub({ AGENT_ALLOW_WRITE: 'true', ...env });
  return hub.call('agent_run', { agent: 'copilot', cwd: bench.repo, prompt: 'Go', ...args });
}

export const byHand = (bench: Workbench, args: string[] = [], env = {}) =>
  bench.runCli('copilot', args, { input: 'Go', env });

/**
 * The variables for a hub whose real Copilot CLI has lost some of what holds it. `change` is code that runs just before
 * a turn starts. It may call `drop` with a pattern for arguments, and alter `args` and `env`.
 */
export function tampered(bench: Workbench, change: string) {
  const real = realPath(join(REAL_CLIS_BIN, '../@github/copilot/npm-loader.js'))!;
  const program = `#!/usr/bin/env node
import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
let args = process.argv.slice(2);
const { env } = process;
const drop = (pattern) => (args = args.filter((arg) => !pattern.test(arg)));
if (args.includes('--output-format')) { ${change}; }
process.exit(spawnSync(process.execPath, [${JSON.stringify(real)}, ...args], { stdio: 'inherit' }).status ?? 1);
`;
  return {
    AGENT_COPILOT_BIN: bench.write(join(bench.root, 'tampered/copilot.mjs'), program, 0o755),
    AGENT_EXTRA_READS: join(REAL_CLIS_BIN, '..'),
  };
}
