// On Windows, Codex has no sandbox until one is chosen, and without one it blocks every command and every patch.
// None of its sandboxes there can limit reads to some folders, and the unelevated one cannot deny single paths either.
import { parse } from 'node:path';
import { HubError } from '../../common/errors.js';
import { asArray, asObject, asString } from '../../common/json.js';
import type { Task } from '../agent.js';
import type { ExecRules } from './exec-rules.js';
import { accessAt } from './path-rules.js';
import type { CodexSettings } from './settings.js';
import type { UserProfile } from './user-profile.js';

/** What Codex prints when its sandbox on Windows does not start, and what to do then. */
export const WINDOWS_SANDBOX_ERROR =
  /windows sandbox failed|failed to prepare Windows sandbox|refusing to run unsandboxed/;
export const WINDOWS_SANDBOX_FIX =
  "Check windows.sandbox in Codex's config.toml, and start Codex once by hand to set it up.";
const USE_ELEVATED = `Set windows.sandbox = "elevated" in Codex's config.toml and start Codex once by hand to set that up, or use another agent.`;

export interface WindowsSandbox {
  /** The value of `windows.sandbox`. */
  name: string;
  /** The task as this sandbox can run it. */
  task: Task;
  warnings: string[];
}

/** Throws where the sandbox would drop a restriction that the user asked for. */
export function planWindowsSandbox(
  task: Task,
  settings: Pick<CodexSettings, 'config' | 'requirements'>,
  rules: ExecRules,
  user: UserProfile | undefined,
): WindowsSandbox {
  const name = chooseSandbox(settings);
  if (task.confineReads && task.insistsOnConfinedReads) {
    throw new HubError(
      'sandbox_unavailable',
      'AGENT_CONFINE_READS is set to true, and on Windows Codex cannot confine its reads.',
      'Remove that setting to let Codex read the whole disk. Or use another agent, or run the hub in WSL 2.',
    );
  }
  if (user && accessAt(user.paths, parse(task.cwd).root) === 'deny') {
    throw new HubError(
      'sandbox_unavailable',
      `Codex's permission profile "${user.name}" allows reading only some folders, which Codex cannot enforce on Windows.`,
      'Let that profile read ":root" and deny single paths, or use another agent.',
    );
  }
  if (name === 'unelevated') assertNothingDenied(rules, user);
  const warning = 'On Windows, Codex cannot confine its reads, so its commands can read outside the allowed roots.';
  return { name, task: { ...task, confineReads: false }, warnings: task.confineReads ? [warning] : [] };
}

/** The user's choice, or else the sandbox that needs no administrator, among those that their organisation allows. */
function chooseSandbox({ config, requirements }: Pick<CodexSettings, 'config' | 'requirements'>): string {
  const byOldSwitch = asObject(config.features).elevated_windows_sandbox === true ? 'elevated' : 'unelevated';
  const wanted = asString(asObject(config.windows).sandbox) ?? byOldSwitch;
  const allowed = asArray(requirements.allowedWindowsSandboxImplementations).flatMap((name) => asString(name) ?? []);
  return allowed.includes(wanted) ? wanted : (allowed[0] ?? wanted);
}

function assertNothingDenied(rules: ExecRules, user: UserProfile | undefined): void {
  const [denied] = [
    ...[...(user?.paths ?? [])].flatMap(([path, access]) => (access === 'deny' ? path : [])),
    ...(user?.deniedGlobs ?? []),
  ];
  if (denied !== undefined) {
    const message = `Codex's config denies reading ${denied}, which its unelevated sandbox cannot enforce.`;
    throw new HubError('sandbox_unavailable', message, USE_ELEVATED);
  }
  // Only a denied path keeps an allow rule from running its command outside the sandbox.
  if (rules.restricting.length > 0 || rules.hasSystemRules) {
    const source = rules.restricting[0] ?? "the system's folder";
    const message = `Codex's unelevated sandbox cannot keep the rules of ${source} without letting an allow rule leave it.`;
    throw new HubError('sandbox_unavailable', message, USE_ELEVATED);
  }
}
