import {
  client,
  PROTOCOL_VERSION,
  RequestError,
  type ClientContext,
  type InitializeResponse,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type Stream,
} from '@agentclientprotocol/sdk';
import { DURATIONS } from '../../common/durations.js';
import { HubError } from '../../common/errors.js';
import { formatDuration } from '../../common/format.js';
import { asObject, asString, type JsonObject } from '../../common/json.js';
import { NAME, VERSION } from '../../package.js';
import type { AcpParser } from '../../parsers/acp.js';
import type { RunChannel, Task } from '../agent.js';
import { isGranted } from './permissions.js';
import { setUpSession } from './session-options.js';

export interface Conversation {
  name: string;
  task: Task;
  /** Empty in a rehearsal, which ends once the session is open. */
  prompt: string;
}

/** One turn, from the handshake to the prompt's reply. The agent's own errors are the parser's to report. */
export async function converse(
  stream: Stream,
  conversation: Conversation,
  parser: AcpParser,
  run: RunChannel,
): Promise<void> {
  const { name, task, prompt } = conversation;
  const { agent } = client({ name: NAME })
    .onRequest('session/request_permission', ({ params }) =>
      answerPermissionRequest(params, isGranted(parser.toolCall(params.toolCall), task)),
    )
    .connect(stream);
  try {
    const handshake = await initialize(agent, name, run);
    if (handshake.protocolVersion !== PROTOCOL_VERSION) {
      const message = `${name} speaks version ${handshake.protocolVersion} of ACP, and the hub speaks version ${PROTOCOL_VERSION}.`;
      throw new HubError('spawn_failed', message, 'Upgrade the older of the two.');
    }
    const opened = await openSession(agent, handshake, conversation);
    const sessionId = task.session?.id ?? asString(opened.sessionId);
    if (sessionId === undefined) throw new HubError('agent_error', `${name} opened a session that has no id.`);
    if (prompt === '') return;
    run.emit(await setUpSession({ agent, sessionId, opened, name }, task));
    await agent.request('session/prompt', { sessionId, prompt: [{ type: 'text', text: prompt }] });
  } catch (error) {
    if (!(error instanceof RequestError && parser.hasVerdict())) throw error;
  }
}

/** A program that was not started as an ACP agent would wait for its input until the run's time is up. */
function initialize(agent: ClientContext, name: string, run: RunChannel): Promise<InitializeResponse> {
  const noAnswer = new HubError(
    'spawn_failed',
    `${name} did not answer the handshake of ACP within ${formatDuration(DURATIONS.handshake)}.`,
    `Check that agents.${name}.command starts it as an ACP agent, as with --acp.`,
  );
  const timer = setTimeout(() => run.stop(noAnswer), DURATIONS.handshake).unref();
  return agent
    .request('initialize', {
      protocolVersion: PROTOCOL_VERSION,
      // The hub is outside the sandbox, so it neither touches a file nor runs a command for the agent.
      clientCapabilities: {},
      clientInfo: { name: NAME, version: VERSION },
    })
    .finally(() => clearTimeout(timer));
}

async function openSession(
  agent: ClientContext,
  { agentCapabilities }: InitializeResponse,
  { name, task: { cwd, session } }: Conversation,
): Promise<JsonObject> {
  const params = { cwd, mcpServers: [] };
  if (!session) return asObject(await agent.request('session/new', params));
  const withId = { ...params, sessionId: session.id };
  if (agentCapabilities?.sessionCapabilities?.resume) return asObject(await agent.request('session/resume', withId));
  if (agentCapabilities?.loadSession) return asObject(await agent.request('session/load', withId));
  throw new HubError(
    'session_not_found',
    `${name} cannot continue a session.`,
    'Start afresh, and repeat what it needs.',
  );
}

/** Allows or rejects only this once, since the agent would save an "always" in the user's own config. */
function answerPermissionRequest({ options }: RequestPermissionRequest, granted: boolean): RequestPermissionResponse {
  const ofKind = (wanted: string): string | undefined => options.find(({ kind }) => kind === wanted)?.optionId;
  const optionId = (granted ? ofKind('allow_once') : undefined) ?? ofKind('reject_once');
  return { outcome: optionId === undefined ? { outcome: 'cancelled' } : { outcome: 'selected', optionId } };
}
