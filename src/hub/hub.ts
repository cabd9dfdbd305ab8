import { buildAgentTable, type AgentTable } from '../agents/table.js';
import type { HubError } from '../common/errors.js';
import { realPathOrGiven } from '../common/paths.js';
import { printable } from '../common/text.js';
import { AGENT_SETTINGS, KEEP_ALL_DAYS, type AgentSettings } from '../config/agent-settings.js';
import {
  CONFIG_FILE,
  readSetting,
  readSettings,
  type Env,
  type Setting,
  type SettingProblem,
} from '../config/setting.js';
import { withConfigFile } from '../config/user-config.js';
import { NAME } from '../package.js';
import { createRedactor, type Redact } from '../policy/redact.js';
import { ForegroundSlots, type Slots } from '../policy/slots.js';
import { configProblems, mergeProblems } from './config-problems.js';

/** What one process shares between its calls. */
export interface Hub {
  env: Env;
  settings: AgentSettings;
  problems: SettingProblem[];
  /** Set while the user's config file cannot be read. Nothing that spends may start, as the file's caps are unknown. */
  refusal?: HubError;
  agents: AgentTable;
  redact: Redact;
  slots: Slots;
  /** One redacted line on stderr. */
  log: (message: string) => void;
}

/** What one call carries with it. */
export interface CallContext {
  signal: AbortSignal;
  /** `source` names the agent or member, where several work for one call. */
  onProgress?: (message: string, source?: string) => void;
  /** Called when the call has passed its checks and has a record; a background call returns at that point. */
  onAccepted?: (runId: string) => void;
  /** Called when a run has to wait for a slot. What it returns is called when the wait is over. */
  onQueued?: () => () => void;
  /** The workflow that a run belongs to. */
  parentId?: string;
  /** The call runs in a job's worker. */
  background?: boolean;
}

export function createHub(variables: Env, overrides: Partial<AgentSettings> = {}): Hub {
  const env = withConfigFile(variables);
  const { values, problems } = readSettings(AGENT_SETTINGS, env);
  const allowedRoots = [values.projectRoot ?? [], values.allowedRoots].flat();
  const refusal = env[CONFIG_FILE]?.refusal;
  const settings = { ...values, allowedRoots, ...(refusal && { keepDays: KEEP_ALL_DAYS }), ...overrides };
  const agents = buildAgentTable(env);
  const redact = createRedactor({ ...env, ...declaredVariables(agents) });
  return {
    env,
    settings,
    problems: mergeProblems(problems, configProblems(env)),
    refusal,
    agents,
    redact,
    slots: new ForegroundSlots(settings.maxConcurrency),
    log: (message) => process.stderr.write(`[${NAME}] ${printable(redact(message)).replaceAll('\n', '\\n')}\n`),
  };
}

/** Says which settings are not valid, and what the hub goes on with. */
export function logProblems({ env, problems, log }: Hub): void {
  if (problems.length === 0) return;
  const readings = Object.values<Setting<unknown>>(AGENT_SETTINGS).map((setting) => readSetting(setting, env));
  for (const { message } of problems) {
    const used = readings.find(({ problem }) => problem?.message === message)?.value;
    log(used === undefined ? message : `${message} The hub uses ${JSON.stringify(used)} instead.`);
  }
}

/** The variables of all declared agents. Each name starts with its agent's, since two may set the same one. */
function declaredVariables({ all }: AgentTable): Env {
  return Object.fromEntries(
    all.flatMap(({ name, declaration }) =>
      Object.entries(declaration?.env ?? {}).map(([variable, value]) => [`${name} ${variable}`, value]),
    ),
  );
}

/** The state folder as a repository's paths would spell it. It can lie inside one, such as a home folder under git. */
export function realStateDir({ settings: { stateDir } }: Hub): string {
  return realPathOrGiven(stateDir);
}
