import { parse } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import { HubError } from '../../common/errors.js';
import { asObject, asString, parseJson, type JsonObject } from '../../common/json.js';
import { NAME, VERSION } from '../../package.js';
import { readLines } from '../../process/lines.js';
import { identify } from '../../process/process-table.js';
import { tempVariables } from '../../process/temp-directory.js';
import { RUN_MARKER } from '../../process/tree-members.js';
import { endTree } from '../../process/tree.js';
import { watchOver } from '../../process/watchdog.js';
import type { Cli, Task } from '../agent.js';

const TIMEOUT_MS = 30_000;
/** First starts on a new home race to create its databases. */
const RETRY_PAUSES_MS = [200, 400, 800, 1600];
const DATABASE_RACE = /database is locked|sqlite/i;

export interface Request {
  method: string;
  params?: JsonObject;
}

/** The results of requests to `codex app-server`, which starts away from any project and calls no model. */
export async function askAppServer(
  task: Task,
  cli: Cli,
  options: string[],
  requests: Request[],
): Promise<JsonObject[]> {
  for (let attempt = 0; ; attempt++) {
    const { replies, stderr } = await exchange(task, cli, options, requests);
    const results = requests.map((_, id) => replies.get(id)?.result);
    if (!results.includes(undefined)) return results.map(asObject);

    const errors = [...replies.values()].flatMap(({ error }) => asString(asObject(error).message) ?? []);
    const cause = errors[0] ?? (stderr.trim() || 'it gave no answer');
    const pauseMs = DATABASE_RACE.test(cause) ? RETRY_PAUSES_MS[attempt] : undefined;
    if (pauseMs === undefined) throw new HubError('spawn_failed', `Codex could not report its config: ${cause}`);
    await sleep(pauseMs * (1 + Math.random()), undefined, { signal: cli.signal });
  }
}

/** The server drops the requests that are still open when its input ends, so the input stays open until all have a reply. */
async function exchange(
  task: Task,
  { executable, env, signal }: Cli,
  options: string[],
  requests: Request[],
): Promise<{ replies: Map<unknown, JsonObject>; stderr: string }> {
  signal?.throwIfAborted();
  const tree = { marker: `config-${task.runId}` };
  const watch = watchOver({ tree });
  const cwd = parse(process.execPath).root;
  const server = execa(executable.command, [...executable.args, 'app-server', ...options], {
    cwd,
    env: { ...env, ...tempVariables(task.scratchDir), PWD: cwd, NO_COLOR: '1', [RUN_MARKER]: tree.marker },
    extendEnv: false,
    reject: false,
    buffer: { stdout: false },
    timeout: TIMEOUT_MS,
    cancelSignal: signal,
  });
  // With the server's start time, the search for leftovers skips every older process.
  const root = server.pid === undefined ? undefined : identify(server.pid);
  const messages = [
    {
      id: 'start',
      method: 'initialize',
      params: { clientInfo: { name: NAME, version: VERSION }, capabilities: { experimentalApi: true } },
    },
    { method: 'initialized' },
    ...requests.map((request, id) => ({ id, ...request })),
  ];
  server.stdin.on('error', () => undefined).write(messages.map((each) => `${JSON.stringify(each)}\n`).join(''));

  const replies = new Map<unknown, JsonObject>();
  const onLine = (line: string): void => {
    const message = asObject(parseJson(line));
    if (typeof message.id === 'number' && !message.method) replies.set(message.id, message);
    if (replies.size === requests.length) server.stdin.end();
  };
  const reading = readLines(server.stdout, { onLine }).catch(() => undefined);
  // Behind a shim, the server itself can outlive the process that was started, and hold its output open.
  const ended = new Promise((done) => server.once('exit', done).once('error', done));
  await Promise.race([ended, server]);
  await endTree({ ...tree, root: root?.started ? root : undefined });
  const [{ stderr, originalMessage }] = await Promise.all([server, reading]);
  watch.release();
  signal?.throwIfAborted();
  return { replies, stderr: stderr || (originalMessage ?? '') };
}
