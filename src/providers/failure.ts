import { classifyFailure } from '../common/classify-failure.js';
import type { ErrorCode } from '../common/error-codes.js';
import { HubError } from '../common/errors.js';
import { asNumber, asObject, asString, parseJson } from '../common/json.js';
import type { ApiTarget } from './types.js';

const TOO_LONG = /context[_ ](?:length|window|size)|prompt is too long/i;
/** The status that an error inside an HTTP 200 would have had. */
const STATUS_BY_TYPE = new Map([
  ['rate_limit_error', 429],
  ['api_error', 500],
  ['server_error', 500],
  ['overloaded_error', 529],
]);

/** An error that an API reported, as a status or inside an HTTP 200. */
export class ProviderFailure extends HubError {
  readonly status: number | undefined;
  /** The provider's own words. */
  readonly said: string;
  readonly retryable: boolean;
  readonly retryAfterMs: number | undefined;

  /** `body` is JSON or its text. `response` is absent for an error inside an HTTP 200. */
  constructor(target: ApiTarget, body: unknown, response?: Pick<Response, 'status' | 'headers'>) {
    const { said, tags, impliedStatus } = readError(body);
    const status = response?.status ?? impliedStatus;
    const waitMs = response && retryAfterMs(response.headers);
    // The tags are exact where there are any. Only an HTTP 400 says in prose alone that the credit is gone.
    const { kind, retryAt } = classifyFailure({ text: status === 400 ? said : tags, status, waitMs });
    const isOutOfCredit = kind === 'quota';
    // Only the prose of a 403 tells a lack of access from moderation.
    const lacksAccess = status === 403 && classifyFailure({ text: `${tags} ${said}`, status }).kind === 'auth';
    const tooLong = status === 413 || (status !== 429 && TOO_LONG.test(`${tags} ${said}`));
    const what = response ? `HTTP ${response.status}` : `an error${status ? ` (${status})` : ''} inside HTTP 200`;
    const [code, hint] = isOutOfCredit
      ? ([
          'provider_error',
          'The account is out of credit or past a spending limit. Top it up, or use another model.',
        ] as const)
      : codeAndHint(target, tooLong ? 413 : status);
    super(code, `${new URL(target.baseUrl).host} answered with ${what}: ${said || 'no message'}`, hint, {
      kind: isOutOfCredit ? kind : lacksAccess ? 'auth' : undefined,
      retryAt,
    });

    this.status = status;
    this.said = said;
    this.retryAfterMs = waitMs;
    const transient = status !== undefined && ([408, 409, 429].includes(status) || status >= 500);
    this.retryable = status === 402 ? this.retryAfterMs !== undefined : transient && !isOutOfCredit && !tooLong;
  }
}

/** Whether the server turned a request down over the field that `names` matches. */
export function refusesField(error: unknown, names: RegExp): boolean {
  return error instanceof ProviderFailure && [400, 422].includes(error.status ?? 0) && names.test(error.said);
}

/** Sends with the structured-output field, and without it if the server refuses it. */
export async function withOptionalSchema<Schema, Result>(
  schema: Schema | undefined,
  send: (schema?: Schema) => Promise<Result>,
): Promise<Result> {
  try {
    return await send(schema);
  } catch (error) {
    if (!schema || !refusesField(error, /format|schema|structured|output_config|grammar/i)) throw error;
    return send();
  }
}

export function notAReply(target: ApiTarget, body: unknown): HubError {
  const shown = (asString(body) ?? JSON.stringify(body ?? '')) || 'an empty body';
  const message = `${new URL(target.baseUrl).host} sent something other than the API's reply: ${shown}`;
  return new HubError('provider_error', message, 'Check that the base URL and the provider belong together.');
}

function codeAndHint(target: ApiTarget, status = 0): [code: ErrorCode, hint?: string] {
  if (status >= 300 && status < 400) {
    return [
      'provider_error',
      'Set the base URL to the final address. A redirect is never followed with your key and text.',
    ];
  }
  if (status === 401) return ['not_logged_in', target.keyHint];
  if (status === 403)
    return ['provider_error', "The key lacks access, or moderation stopped the request. Read the provider's message."];
  if (status === 404 && target.provider === 'ollama')
    return ['provider_error', `Run \`ollama pull ${target.model}\`, or check the base URL.`];
  if (status === 404)
    return [
      'provider_error',
      'Check the base URL and the model name: model ids retire, and privacy filters hide some.',
    ];
  if (status === 413) return ['input_too_long', 'Send less, or use a model with a larger context window.'];
  if (status === 408 || status >= 500)
    return ['provider_error', 'The provider is in trouble. Try later, or use another model.'];
  const code = status === 429 ? 'rate_limited' : 'provider_error';
  return [code];
}

function readError(body: unknown): { said: string; tags: string; impliedStatus?: number } {
  const json = typeof body === 'string' ? (parseJson(body) ?? body) : body;
  const inner = asObject(json).error ?? json;
  const { message, type, code, details, metadata } = asObject(inner);
  const words = asString(message) ?? asString(inner) ?? JSON.stringify(inner);
  // OpenRouter's own message is only "Provider returned error".
  const upstream = asString(asObject(metadata).raw);
  return {
    said: upstream ? `${words} (${upstream})` : words,
    tags: [type, code, asObject(details).error_code].map(asString).join(' '),
    impliedStatus: asNumber(code) ?? STATUS_BY_TYPE.get(asString(type) ?? ''),
  };
}

function retryAfterMs(headers: Headers): number | undefined {
  const after = headers.get('retry-after') ?? '';
  const waits = [
    Number.parseFloat(headers.get('retry-after-ms') ?? ''),
    /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now(),
  ];
  const wait = waits.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(wait, 0);
}
