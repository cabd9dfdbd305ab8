import { adviceProblems } from '../../advice/setup.js';
import { HTTP_SETTINGS, wantsListener } from '../../config/http-settings.js';
import { nearestName } from '../../config/nearest-name.js';
import { CONFIG_FILE, readSetting, readSettings, type Env } from '../../config/setting.js';
import { exposureProblem } from '../../http/exposure.js';
import { configProblems } from '../../hub/config-problems.js';
import { ALL_SETTINGS } from '../../hub/known-settings.js';
import { currentProject } from '../current-project.js';
import { fail, ok, warn, type Check } from './check.js';

const KNOWN_NAMES = ALL_SETTINGS.flatMap(({ name, aliases = [] }) => [name, ...aliases]);
const OWN_PREFIX = /^(?:AGENT|ADVISOR|DELEGATE|SECOND_OPINION)_/i;

export function checkSettings(env: Env): Check[] {
  const checks = [...badValues(env), ...adviceModels(env), ...transport(env), ...Object.keys(env).flatMap(misspelling)];
  return checks.length > 0 ? checks : [ok('settings', 'Every value is valid, and no name looks misspelt.')];
}

/** The user's config file, and that of the current directory's repository. */
export function checkConfigFiles(env: Env): Check[] {
  const file = env[CONFIG_FILE];
  const mistakes = configProblems(env).map(({ kind, message }) =>
    (kind === 'invalid' ? fail : warn)('config file', message, file?.refusal?.hint ?? 'Correct or remove it.'),
  );
  const user = mistakes.length === 0 && file?.toml ? [ok('config file', file.toml.name)] : mistakes;
  return [...user, ...checkProjectFile()];
}

function checkProjectFile(): Check[] {
  const name = 'project file';
  const project = currentProject();
  if (!project?.found) return [];
  if (project.error) return [fail(name, project.error, 'Correct or remove the file.')];
  const warnings = project.file?.config.warnings ?? [];
  return warnings.length > 0
    ? warnings.map((message) => warn(name, message, 'Correct or remove it.'))
    : [ok(name, project.path)];
}

/** The bad values in variables. Those in the config file have a check of their own. */
function badValues(env: Env): Check[] {
  return ALL_SETTINGS.flatMap((setting) => {
    const { problem, source } = readSetting(setting, env);
    if (!problem || source.kind === 'user_file') return [];
    return [fail('settings', problem.message, `Correct or remove it. ${setting.help}`)];
  });
}

/** What no single value shows, such as a provider without its model. */
function adviceModels(env: Env): Check[] {
  const reported = ALL_SETTINGS.map((setting) => readSetting(setting, env).problem?.message);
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
  return nearestName(upper, KNOWN_NAMES, tolerance);
}
