// Scripted agents that live in the test's own process, behind the same driver interface as the real CLIs.
import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, mkdtempSync, realpathSync, writeFileSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { onTestFinished } from 'vitest';
import type { Agent, Driver } from '../../src/agents/agent.js';
import { AgentTable } from '../../src/agents/table.js';
import { createHub, type CallContext } from '../../src/hub/hub.js';
import type { AgentEvent, FailureCode } from '../../src/parsers/events.js';
import { toResult } from '../../src/tools/results/to-result.js';
import { perform } from '../../src/workflows/run-workflow.js';

/** What an agent does with one prompt. `stopped` settles when the hub ends the run. */
export type Script = (
  prompt: string,
  stopped: Promise<unknown>,
  cwd: string,
) => Iterable<AgentEvent> | AsyncIterable<AgentEvent>;

export const USAGE = { inputTokens: 10, cachedInputTokens: 0, outputTokens: 5 };

export const answers =
  (...texts: string[]): Script =>
  () => [
    { type: 'session', id: 'session-1' },
    { type: 'usage', usage: USAGE },
    { type: 'verdict', ok: true, answer: (texts.length > 1 ? texts.shift() : texts[0]) ?? '' },
  ];

export const saysAndHangs = (text: string): Script =>
  async function* (_prompt, stopped) {
    yield { type: 'text', text };
    await stopped;
  };

export const failsWith =
  (code: FailureCode | undefined, message: string): Script =>
  () => [{ type: 'verdict', ok: false, code, message }];

export const outOfQuota = failsWith('rate_limited', "You've hit your usage limit. Try again in 2 hours.");

/** `script`, with the number of turns that it has begun. */
export function counted(script: Script) {
  const counting = Object.assign((...args: Parameters<Script>) => (counting.turns++, script(...args)), { turns: 0 });
  return counting;
}

/** As in JSON-RPC, the agent speaks first, and gets its prompt only in reply. */
function memoryDriver(script: Script, tasks: object[]): Driver {
  return {
    hasOwnSandbox: false,
    sessionIdPattern: /^session-\d+$/,
    checkVersion: () => Promise.resolve(),
    loadChecks: () => Promise.reject(new Error('doctor does not check an agent in memory')),
    deniedReadTest: () => Promise.resolve(() => false),
    prepare({ cwd, prompt, model, effort }, { agent }) {
      tasks.push({ agent: agent.name, model, effort });
      return Promise.resolve({ args: [], cwd, input: prompt });
    },
    connect: (input, launch) => ({
      event(value) {
        if ('type' in (value as object)) return [value as AgentEvent];
        input.write(launch.input);
        return [];
      },
    }),
    async transport({ input, stdout, signal, cwd }) {
      const send = (message: object) => stdout.onLine(JSON.stringify(message), 1);
      let prompt = '';
      if (typeof input === 'function') input({ write: (text) => void (prompt += text), end: () => undefined });
      send({ method: 'ready' });
      for await (const event of script(prompt, once(signal, 'abort'), cwd)) send(event);
      return { exitCode: 0, signal: null };
    },
  };
}

/** A hub with these agents alone, and a repository whose `sum.js` has an uncommitted change. */
export function memoryHub(scripts: Record<string, Script>, settings: Record<string, string> = {}) {
  const home = realpathSync.native(mkdtempSync(join(tmpdir(), 'hub-memory-')));
  // Windows does not remove a folder while a git that was just stopped still works in it.
  onTestFinished(() => rm(home, { recursive: true, force: true, maxRetries: 10 }));
  const cwd = join(home, 'repo');
  const env = { PATH: process.env.PATH, HOME: home, AGENT_STATE_DIR: join(home, 'state'), ...settings };
  mkdirSync(cwd);
  execFileSync('git', ['init', '--quiet'], { cwd, env });
  writeFileSync(join(cwd, 'sum.js'), 'export const sum = (a, b) => a - b;\n');

  const tasks: any[] = [];
  const agents = Object.entries(scripts).map(([name, script]): Agent => {
    const load = () => Promise.resolve({ driver: memoryDriver(script, tasks) });
    return { name, title: name, program: process.execPath, install: '', login: '', apiKeys: [], load };
  });
  const hub = {
    ...createHub({ ...env, AGENT_ALLOWED_ROOTS: cwd, AGENT_SANDBOX: settings.AGENT_SANDBOX ?? 'off' }),
    agents: new AgentTable(agents),
  };
  const call = async (kind: string, request: object, context: Partial<CallContext> = {}): Promise<any> => {
    const whole = { cwd, agents: Object.keys(scripts), ...request };
    return toResult(await perform(hub, { kind, request: whole }, { signal: new AbortController().signal, ...context }));
  };
  return { hub, cwd, stateDir: hub.settings.stateDir, call, tasks };
}
