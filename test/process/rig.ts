import { mkdtempSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { fakePrompt } from '../support/fake.js';

export const JOB = { background: true };
export const done = { answer: 'Done.' };
export const resultOf = (hub, run_id, wait_seconds = 0) => hub.call('agent_result', { run_id, wait_seconds });

/** The system's ps, called as macOS's is. It fails in the way that the file beside it names. */
const PS = `#!/bin/sh
case $(/bin/cat "$0.fault" 2>/dev/null) in fails) exit 1;; silent) exit 0;; hangs) exec /bin/sleep 20;; esac
[ -d /proc/self ] || exec /bin/ps "$@"
if [ "$1" = -p ]; then exec /bin/ps -p "$2" eww -o "$5"; else exec /bin/ps axeww -o "$4"; fi
`;

/** The environment for a hub whose clock, and optionally whose `ps`, the test controls. */
export function createFaults(bench, { usesPs = false } = {}) {
  const folder = mkdtempSync(join(bench.outside, 'faults-'));
  const set = (name, value) => renameSync(bench.write(join(folder, 'next'), String(value)), join(folder, name));
  if (usesPs) bench.write(join(folder, 'ps'), PS, 0o755);
  return {
    env: {
      FAULTS_DIR: folder,
      NODE_OPTIONS: `${bench.env.NODE_OPTIONS ?? ''} --import=${new URL('faults.mjs', import.meta.url).href}`,
      AGENT_SANDBOX: 'off',
    },
    moveClock: (minutes) => set('clock', minutes * 60_000),
    breakPs: (how) => set('ps.fault', how),
  };
}

/** A hub that is started by a command line of the test's own. */
export async function startHubBy([command, ...args], bench, context, env = {}) {
  const transport = new StdioClientTransport({ command, args, env: { ...bench.env, ...env }, cwd: bench.repo });
  const client = new Client({ name: 'test', version: '1' });
  await client.connect(transport);
  context.onTestFinished(() => client.close());
  const callRaw = (name, input = {}) => client.callTool({ name, arguments: input }, { timeout: 170_000 });
  const call = async (name, input?) => (await callRaw(name, input)).structuredContent as any;
  const run = (steps, more = {}) => call('codex_run', { cwd: bench.repo, prompt: fakePrompt(...steps), ...more });
  return { pid: transport.pid, callRaw, call, run };
}
