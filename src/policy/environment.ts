import type { Env } from '../config/setting.js';

/** The hub's own settings and secrets, and the host's channel to its session. */
const PRIVATE = /^(?:ADVISOR_|DELEGATE_|SECOND_OPINION_|AGENT_|CLAUDE_CODE_MESSAGING_)/i;

/** The environment for a CLI. Providers' standard keys stay, because a CLI may sign in by them. */
export function agentEnvironment(env: Env, passEnv: readonly string[]): Env {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !PRIVATE.test(name) || passEnv.includes(name)));
}

/** What to lay over an environment to remove these variables from it. */
export function unsetting(names: readonly string[]): Env {
  return Object.fromEntries(names.map((name) => [name, undefined]));
}
