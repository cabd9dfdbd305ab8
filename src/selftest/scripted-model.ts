import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../common/errors.js';
import { asObject, type JsonObject } from '../common/json.js';
import { claude } from './agents/claude.js';
import { codex } from './agents/codex.js';
import { copilot } from './agents/copilot.js';
import { gemini } from './agents/gemini.js';
import { opencode } from './agents/opencode.js';
import { qwen } from './agents/qwen.js';
import { toolCalls, type ScriptedAgent } from './agents/scripted-agent.js';
import { nextStep, type Script, type Step, type ModelRequest } from './script.js';

export const SCRIPTED_AGENTS = [codex, opencode, claude, gemini, copilot];
/** The scripted model also serves these, which are not built in. */
const DECLARED_AGENTS = [qwen];

export interface ScriptedModel {
  /** `http://127.0.0.1:PORT`. Each API is served under any prefix, so a client may add `/v1` or `/ITS-NAME/v1`. */
  url: string;
  /** Every request that a script saw, in order of arrival. */
  turns: ModelRequest[];
  /** Sets the script of every agent. */
  play(script: Script): void;
  play(agent: string, script: Script): void;
  close(): Promise<void>;
}

/** Serves the model APIs on loopback, so that the real CLIs run with no account and no network. */
export async function startScriptedModel(initial: Script = [{ text: 'Scripted answer.' }]): Promise<ScriptedModel> {
  const scripts = new Map<string, Script>();
  const turns: ModelRequest[] = [];
  let common = initial;
  let serial = 0;

  async function answer(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const [path = ''] = (incoming.url ?? '').split('?');
    const agent = senderOf(path);
    if (!agent || incoming.method !== 'POST') {
      send(response, { status: 404 });
      return;
    }

    const body: JsonObject = { ...asObject(await json(incoming)), ...agent.api.readPath?.(path) };
    const request: ModelRequest = { agent: agent.name, body, ...agent.api.readRequest(body) };
    let step = agent.housekeeping?.(request);
    if (!step) {
      turns.push(request);
      step = await nextStep(scripts.get(agent.name) ?? common, request);
    }
    if (step.delayMs) await sleep(step.delayMs, undefined, { ref: false });
    if (step.status) {
      send(response, step);
      return;
    }

    const reply = { ...step, calls: toolCalls(agent, step, request), serial: ++serial, model: body.model };
    if (!body.stream) {
      if (!step.hang) send(response, { body: agent.api.whole(reply) });
      return;
    }
    const { opening, closing } = agent.api.stream(reply);
    response.writeHead(200, { 'content-type': 'text/event-stream' }).write(opening.join(''));
    if (!step.hang) response.end(closing.join(''));
  }

  const server = createServer((request, response) => {
    // Clients retry a 5xx, and a broken script should fail at once.
    answer(request, response).catch((error: unknown) =>
      send(response, { status: 400, body: errorBody(`Scripted model: ${messageOf(error)}`) }),
    );
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    turns,
    play(target: string | Script, script?: Script) {
      if (typeof target === 'string') scripts.set(target, script ?? common);
      else {
        scripts.clear();
        common = target;
      }
    },
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      await closed;
    },
  };
}

/** The API tells who sent a request. Where several agents speak it, all but the first put their name in the path. */
function senderOf(path: string): ScriptedAgent | undefined {
  const speakers = [...SCRIPTED_AGENTS, ...DECLARED_AGENTS].filter(({ api }) => path.endsWith(api.path));
  return speakers.find(({ name }) => path.startsWith(`/${name}/`)) ?? speakers[0];
}

function send(response: ServerResponse, { status = 200, body = errorBody(`HTTP ${status}`), headers }: Step): void {
  response.writeHead(status, { 'content-type': 'application/json', ...headers });
  response.end(typeof body === 'string' ? body : JSON.stringify(body));
}

/** A shape that the clients of all the APIs understand. */
function errorBody(message: string): object {
  return { type: 'error', error: { type: 'api_error', message } };
}
