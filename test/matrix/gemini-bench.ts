import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { realPath } from '../../src/common/paths.js';
import { gemini } from '../../src/selftest/agents/gemini.js';
import { REAL_CLIS_BIN, type Workbench } from '../support/workbench.js';
import { done } from './marks.js';

export const TRUSTED = { GEMINI_CLI_TRUST_WORKSPACE: 'true' };
export const UNSANDBOXED = { AGENT_SANDBOX: 'off' };

export const write = (path: string) => gemini.write({ path, content: 'x\n' }, undefined!);
export const grep = (args: object) => ({ name: 'grep_search', args: { ...args } });
export const { read, shell } = gemini;

/** Has the model make all of `calls` in one reply. */
export function playAll(bench: Workbench, calls: object[]) {
  bench.model.play(({ toolResults }) => (toolResults.length === 0 ? { tool: calls as never } : done));
}

export const replies = (bench: Workbench) => bench.model.turns.at(-1)!.toolResults;

export async function runGemini(bench: Workbench, env: object = {}, args: object = {}) {
  const hub = await bench.startHub({ AGENT_ALLOW_WRITE: 'true', ...env });
  return hub.call('agent_run', { agent: 'gemini', cwd: bench.repo, prompt: 'Go', ...args });
}

export const byHand = (bench: Workbench, args: string[] = [], input = 'Go') =>
  bench.runCli('gemini', args, { input, env: TRUSTED });

/**
 * The variables for a hub whose real Gemini CLI has lost some of what holds it. `change` is code that may alter
 * `settings`, and set `policy` to another text, just before the CLI starts.
 */
export function tampered(bench: Workbench, change: string) {
  const real = realPath(join(REAL_CLIS_BIN, '../@google/gemini-cli/bundle/gemini.js'))!;
  const program = `#!/usr/bin/env node
import fs from 'node:fs';
if (process.argv.includes('stream-json')) {
  const [given, own] = [process.env.GEMINI_CLI_HOME, process.env.TMPDIR + '/tampered'];
  fs.cpSync(given + '/.gemini', own + '/.gemini', { recursive: true });
  const [settingsFile, policyFile] = [own + '/.gemini/settings.json', own + '/.gemini/policies/hub.toml'];
  const settings = JSON.parse(fs.readFileSync(settingsFile, 'utf8'));
  let policy = fs.readFileSync(policyFile, 'utf8');
  ${change};
  fs.writeFileSync(settingsFile, JSON.stringify(settings));
  fs.writeFileSync(policyFile, policy);
  process.env.GEMINI_CLI_HOME = own;
}
await import(${JSON.stringify(pathToFileURL(real).href)});
`;
  return {
    AGENT_GEMINI_BIN: bench.write(join(bench.root, 'tampered/gemini.mjs'), program, 0o755),
    AGENT_EXTRA_READS: join(REAL_CLIS_BIN, '..'),
  };
}
