import { distance } from 'fastest-levenshtein';
import { adviceProblems } from '../../advice/setup.js';
import { binSetting } from '../../agents/agent.js';
import { BUILT_IN_AGENTS } from '../../agents/table.js';
import { SETTING_GROUPS } from '../../config/all-settings.js';
import { HTTP_SETTINGS, wantsListener } from '../../config/http-settings.js';
import { readSettings, type Env, type SettingGroup } from '../../config/setting.js';
import { exposureProblem } from '../../http/exposure.js';
import { fail, ok, warn, type Check } from './check.js';

const GROUPS: SettingGroup[] = Object.values(SETTING_GROUPS);
const SETTINGS = GROUPS.flatMap((group) => Object.values(group));
const KNOWN_NAMES = [
  ...SETTINGS.flatMap(({ name, aliases = [] }) => [name, ...aliases]),
  ...BUILT_IN_AGENTS.map(binSetting),
];
const OWN_PREFIX = /^(?:AGENT|ADVISOR|DELEGATE|SECOND_OPINION)_/i;

export function checkSettings(env: Env): Check[] {
  const checks = [...badValues(env), ...adviceModels(env), ...transport(env), ...Object.keys(env).flatMap(misspelling)];
  return checks.length > 0 ? checks : [ok('settings', 'Every value is valid, and no name looks misspelt.')];
}

function badValues(env: Env): Check[] {
  return SETTINGS.flatMap((setting) =>
    readSettings({ setting }, env).problems.map(({ message }) =>
      fail('settings', message, `Correct or remove it. ${setting.help}`),
    ),
  );
}

/** What no single value shows, such as a provider without its model. */
function adviceModels(env: Env): Check[] {
  const reported = GROUPS.flatMap((group) => readSettings(group, env).problems.map(({ message }) => message));
  return Object.entries(adviceProblems(env)).flatMap(([group, problems]) =>
    problems
      .filter(({ message }) => !reported.includes(message))
      .map(({ message }) => fail('settings', message, `Correct it. Until then the ${group} refuses every call.`)),
  );
}

function transport(env: Env): Check[] {
  const { values } = readSettings(HTTP_SETTINGS, env);
  if (!wantsListener(values)) {
    return values.stdio ? [] : [fail('settings', 'MCP_STDIO is false: nothing to serve.', 'Set MCP_HTTP=true.')];
  }
  const problem = exposureProblem(values);
  return problem ? [fail('settings', problem.message, `Set ${problem.name} to a long random value.`)] : [];
}

function misspelling(name: string): Check[] {
  const nearest = nearestSetting(name);
  return nearest ? [warn('settings', `${name} is not a setting, and is ignored.`, `Did you mean ${nearest}?`)] : [];
}

/** Other programs' variables share the environment, even the prefix AGENT_, so only a near miss counts. */
export function nearestSetting(name: string): string | undefined {
  const upper = name.toUpperCase();
  if (KNOWN_NAMES.includes(process.platform === 'win32' ? upper : name)) return undefined;
  const tolerance = name.length / (OWN_PREFIX.test(name) ? 4 : 8);
  return KNOWN_NAMES.filter((known) => distance(upper, known) <= tolerance).sort(
    (a, b) => distance(upper, a) - distance(upper, b),
  )[0];
}
