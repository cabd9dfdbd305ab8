// The sandbox hides the system's keyring and the login of `gh`. Copilot CLI's server, which starts no session and asks no
// model, tells the hub the token that it finds there.
import { parse } from 'node:path';
import { asArray, asObject, asString, parseJson, type JsonObject } from '../../common/json.js';
import type { Env } from '../../config/setting.js';
import type { ProcessInput } from '../../process/supervise.js';
import type { Cli } from '../agent.js';
import { guardedProbe } from '../login-guard.js';
import { describeLogin } from './stored-login.js';

const METHODS = ['account.getCurrentAuth', 'account.getAllUsers'];
const PING_MS = 100;

/** The variables that sign a run in as the current account. `cli` has the environment of the run. */
export async function askForToken(cli: Cli): Promise<Env | undefined> {
  const [current, all] = await askServer(cli);
  const { host, login } = asObject(asObject(current).authInfo);
  const [token] = asArray(all)
    .map(asObject)
    .filter(({ authInfo }) => asObject(authInfo).host === host && asObject(authInfo).login === login)
    .flatMap((user) => asString(user.token) ?? asString(asObject(user.authInfo).token) ?? []);
  return token === undefined ? undefined : { COPILOT_GITHUB_TOKEN: token, COPILOT_GH_HOST: asString(host) };
}

/** The server drops the requests that are open when its input ends, so that stays open until each has a reply. */
async function askServer(cli: Cli): Promise<unknown[]> {
  const replies = new Map<unknown, JsonObject>();
  let stdin: ProcessInput | undefined;
  let pings = 0;
  const send = (id: string, method: string): void => {
    const body = JSON.stringify({ jsonrpc: '2.0', id, method, params: {} });
    stdin?.write(`Content-Length: ${body.length}\r\n\r\n${body}`);
  };
  const input = (opened: ProcessInput): void => {
    stdin = opened;
    for (const method of METHODS) send(method, method);
  };
  const onLine = (line: string): void => {
    const reply = asObject(parseJson(line.replace(/Content-Length: \d+\s*$/, '')));
    replies.set(reply.id, reply);
    if (!METHODS.every((method) => replies.has(method))) return;
    stdin?.end();
    stdin = undefined;
  };

  // A reply has no line break, so its line ends only with the header of the next reply. The pings provide that.
  const timer = setInterval(() => send(`ping-${++pings}`, 'ping'), PING_MS);
  const args = [...cli.executable.args, '--server', '--stdio'];
  const commandLine = { command: cli.executable.command, args, cwd: parse(process.execPath).root, env: cli.env };
  try {
    await guardedProbe(cli, describeLogin(args, cli), commandLine, { signal: cli.signal, input, onLine });
  } finally {
    clearInterval(timer);
  }
  return METHODS.map((method) => replies.get(method)?.result);
}
