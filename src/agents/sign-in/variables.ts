import type { Env } from '../../config/setting.js';
import { agentEnvironment } from '../../policy/environment.js';

/** The variables that a CLI would see by hand and that the hub keeps from it, unless the user's config names one. */
export function withheldVariables(): Env {
  const given = agentEnvironment(process.env, []);
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !(name in given)));
}

export function pickVariables(env: Env, names: readonly string[]): Env {
  return Object.fromEntries(Object.entries(env).filter(([name]) => names.includes(name)));
}
