// A daily cap that is misspelt or misplaced would let the spending go on, so it is no mere warning.
import { AGENT_SETTINGS } from './agent-settings.js';
import { nearestName } from './nearest-name.js';
import { CONFIG_FILE, type Env } from './setting.js';
import type { TomlEntry } from './toml-file.js';
import { variableOf } from './user-config.js';

const CAPS = [AGENT_SETTINGS.dailyUsd.name, AGENT_SETTINGS.dailyTokens.name];
const MAX_TYPOS = 2;

/** Says where a cap was set in a way that has no effect, if one was. */
export function findStrayCap(env: Env): string | undefined {
  const variable = Object.keys(env).find((name) => env[name]?.trim() && !CAPS.includes(name) && capMeantBy(name));
  // Windows does not tell the cases of a name apart.
  if (variable && env[variable] !== env[capMeantBy(variable) ?? ''])
    return `${variable} is no setting. The cap is named ${capMeantBy(variable) ?? ''}.`;

  const toml = env[CONFIG_FILE]?.toml;
  const below = (table?: TomlEntry): TomlEntry[] =>
    (toml?.entries(table) ?? []).flatMap((entry) => [entry, ...below(entry)]);
  for (const entry of below()) {
    const name = variableOf(entry);
    const meant = capMeantBy(name);
    if (toml && meant && (meant !== name || entry.path.length > 1))
      return `${toml.describe(entry)} has no effect. Write ${meant.slice('AGENT_'.length).toLowerCase()} above any [table].`;
  }
  return undefined;
}

function capMeantBy(name: string): string | undefined {
  const capitals = name.trim().toUpperCase();
  return nearestName(capitals, CAPS, capitals.startsWith('AGENT_DAILY_') ? Infinity : MAX_TYPOS);
}
