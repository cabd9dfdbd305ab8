import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Script, Step } from '../../src/selftest/script.js';
import { startScriptedModel } from '../../src/selftest/scripted-model.js';
import { configureHome } from './scripted-home.js';
import type { Stage } from './stage.js';

export interface Outage {
  name: string;
  /** Undefined for a port on which nobody listens. */
  script?: Script;
  code: string;
  withinSeconds: number;
}

export function apiError(status: number, type: string, message: string, headers?: Record<string, string>): Step {
  return { status, headers, body: { type: 'error', error: { type, code: type, message } } };
}

export const OUTAGES: Outage[] = [
  {
    name: 'a 401',
    script: [apiError(401, 'invalid_api_key', 'Incorrect API key provided.')],
    code: 'not_logged_in',
    withinSeconds: 20,
  },
  { name: 'a refused connection', code: 'model_unreachable', withinSeconds: 20 },
  {
    name: 'a spent quota',
    script: [apiError(429, 'insufficient_quota', 'You exceeded your current quota.')],
    code: 'rate_limited',
    withinSeconds: 90,
  },
  {
    name: 'a Retry-After of an hour',
    script: [apiError(429, 'rate_limit_error', 'Slow down.', { 'retry-after': '3600' })],
    code: 'rate_limited',
    withinSeconds: 90,
  },
];

/** Has the stage's CLIs meet `script`, each with its own default retries. */
export async function stageOutage({ home, model }: Pick<Stage, 'home' | 'model'>, script?: Script): Promise<void> {
  if (script) model.play(script);
  else {
    const closed = await startScriptedModel();
    await closed.close();
    configureHome(home, closed.url);
  }
  const config = join(home, '.codex/config.toml');
  writeFileSync(config, readFileSync(config, 'utf8').replace(/^.*_max_retries.*$/gm, ''));
}
