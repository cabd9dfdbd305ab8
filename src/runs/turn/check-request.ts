import { UUID, type Agent, type Driver } from '../../agents/agent.js';
import { HubError } from '../../common/errors.js';
import { MIN_TIMEOUT_SECONDS } from '../../config/agent-settings.js';
import type { CallContext, Hub } from '../../hub/hub.js';
import { isInsideAny, resolveRoots } from '../../policy/allowlist.js';
import { assertNotNested } from '../../policy/recursion.js';
import { assertWriteAllowed } from '../../policy/write-gate.js';
import { recallSession, type KnownSession } from '../../records/sessions.js';
import { assertWithinCaps } from '../../records/spend/caps.js';
import type { RunRequest } from '../request.js';
import { assertSessionIsFree } from './busy-session.js';

const DEFAULT_TIMEOUT_SECONDS = 300;
/** Codex's own limit. The tools take a tenth of it; a review's prompt holds a diff too. */
export const MAX_PROMPT_CHARS = 1_000_000;

/** None of these can be read as a flag, a path or more than one word. */
const WORDS = {
  model: /^[^\s\p{Cc}-][^\p{Cc}]{0,199}$/u,
  effort: /^\w[\w.-]{0,199}$/,
  persona: /^(?!.*\.\.)[\p{L}\w][\p{L}\w ./-]{0,199}$/u,
};

export interface CheckedRequest {
  timeoutSeconds: number;
  session?: KnownSession;
}

/** A blank option means unset. */
export function normalizeRequest(request: RunRequest): RunRequest {
  const blankToUnset = (option?: string): string | undefined => (option?.trim() ? option.trim() : undefined);
  const { model, effort, persona } = request;
  // The CLIs take a UUID in any letter case, and the hub must know it for the same session.
  const sessionId = blankToUnset(request.sessionId)?.replace(UUID, (id) => id.toLowerCase());
  return {
    ...request,
    model: blankToUnset(model),
    effort: blankToUnset(effort),
    persona: blankToUnset(persona),
    sessionId,
  };
}

/** The checks between the allowlist and the queue. */
export async function checkRequest(
  hub: Hub,
  agent: Agent,
  driver: Driver,
  request: RunRequest,
  context: CallContext,
): Promise<CheckedRequest> {
  if (request.mode === 'workspace_write') assertWriteAllowed(hub.settings);
  await assertNotNested(hub.env);
  checkWords(request);
  if (request.scriptedModelUrl === undefined) assertWithinCaps(hub);
  const session = request.sessionId === undefined ? undefined : checkSession(hub, agent, driver, request.sessionId);
  if (session) await assertSessionIsFree(hub, session, request);
  return { timeoutSeconds: timeLimitSeconds(hub, request.timeoutSeconds, context), session };
}

/** Checks the texts that a CLI would be given. */
export function checkWords(request: Pick<RunRequest, 'prompt' | keyof typeof WORDS>): void {
  if (request.prompt.length > MAX_PROMPT_CHARS) {
    throw new HubError('input_too_long', `The prompt has more than ${MAX_PROMPT_CHARS} characters.`);
  }
  if (request.prompt.trim() === '') throw new HubError('invalid_argument', 'The prompt is blank.');
  for (const [option, pattern] of Object.entries(WORDS)) {
    const value = request[option as keyof typeof WORDS];
    if (value === undefined || pattern.test(value)) continue;
    throw new HubError(
      'invalid_argument',
      `${JSON.stringify(value)} is not a valid ${option === 'persona' ? 'agent' : option}.`,
    );
  }
}

/** The time limit that a run gets when it asks for `wanted`. */
export function timeLimitSeconds(
  { settings }: Hub,
  wanted: number | undefined,
  { background }: Pick<CallContext, 'background'>,
): number {
  const seconds = wanted ?? (background ? settings.maxTimeoutSeconds : DEFAULT_TIMEOUT_SECONDS);
  return Math.min(Math.max(seconds, MIN_TIMEOUT_SECONDS), settings.maxTimeoutSeconds);
}

function checkSession({ settings }: Hub, agent: Agent, driver: Driver, id: string): KnownSession | undefined {
  if (!driver.sessionIdPattern.test(id)) {
    throw new HubError('session_not_found', `${JSON.stringify(id)} is not a session id of ${agent.title}.`);
  }
  const session = recallSession(settings.stateDir, agent.name, id);
  // A session's history holds the files that the agent read, so it is as private as its directory.
  if (session?.cwd !== undefined && !isInsideAny(resolveRoots(settings.allowedRoots), session.cwd)) {
    throw new HubError('session_not_found', 'That session belongs to a directory outside the allowed roots.');
  }
  return session;
}
