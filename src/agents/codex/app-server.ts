import { parse } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { HubError } from '../../common/errors.js';
import { asObject, asString, parseJson, type JsonObject } from '../../common/json.js';
import { NAME, VERSION } from '../../package.js';
import type { ProcessInput } from '../../process/supervise.js';
import { tempVariables } from '../../process/temp-directory.js';
import type { Cli, Task } from '../agent.js';
import { guardedProbe } from '../login-guard.js';
import { describeLogin } from './stored-login.js';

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
  cli: Cli,
  options: string[],
  requests: Request[],
): Promise<{ replies: Map<unknown, JsonObject>; stderr: string }> {
  const cwd = parse(process.execPath).root;
  const args = ['app-server', ...options];
  const env = { ...cli.env, ...tempVariables(task.scratchDir), PWD: cwd, NO_COLOR: '1' };
  const messages = [
    {
      id: 'start',
      method: 'initialize',
      params: { clientInfo: { name: NAME, version: VERSION }, capabilities: { experimentalApi: true } },
    },
    { method: 'initialized' },
    ...requests.map((request, id) => ({ id, ...request })),
  ];
  let stdin: ProcessInput | undefined;
  const input = (opened: ProcessInput): void => {
    stdin = opened;
    stdin.write(messages.map((each) => `${JSON.stringify(each)}\n`).join(''));
  };

  const replies = new Map<unknown, JsonObject>();
  const onLine = (line: string): void => {
    const message = asObject(parseJson(line));
    if (typeof message.id === 'number' && !message.method) replies.set(message.id, message);
    if (replies.size === requests.length) stdin?.end();
  };
  const commandLine = { command: cli.executable.command, args: [...cli.executable.args, ...args], cwd, env };
  const asking = { signal: cli.signal, input, onLine };
  const { stderr } = await guardedProbe(cli, describeLogin(args, cli), commandLine, asking);
  return { replies, stderr };
}
