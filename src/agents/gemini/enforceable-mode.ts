import { readdir, readlink } from 'node:fs/promises';
import { join } from 'node:path';
import { HubError } from '../../common/errors.js';
import { asObject } from '../../common/json.js';
import { EDITING_TOOLS } from '../../parsers/gemini.js';
import { SANDBOX_FIX } from '../../process/sandbox/choose.js';
import type { Task } from '../agent.js';
import { parseEntry } from './rules.js';
import { textsAt, valueAt } from './settings.js';
import { isOutranked, type Limits } from './tools.js';

const ASK_ADMIN = 'Ask whoever manages Gemini CLI on this machine, or use another agent.';
const PERCENT_ESCAPE = /%[\da-f]{2}/i;

/** Throws where neither Gemini CLI's own rules nor the hub's sandbox can enforce the run's mode. */
export async function requireEnforceableMode(
  task: Task,
  limits: Limits,
  tools: string[],
  signal?: AbortSignal,
): Promise<void> {
  const refuse = (reason: string, fix: string): HubError =>
    new HubError('sandbox_unavailable', `The hub cannot limit what Gemini CLI changes: ${reason}.`, fix);
  const always = imposedAlways(limits, tools);
  if (always) throw refuse(always, ASK_ADMIN);
  if (task.sandboxed) return;

  const gap =
    imposedOutsideSandbox(limits) ?? (task.write ? await whyWritesAreUnguarded(task, limits, signal) : undefined);
  if (gap) throw refuse(`${gap}, and the hub has no sandbox around it`, SANDBOX_FIX);
}

/** What the system's settings, which beat the hub's, impose that not even the sandbox makes safe. */
function imposedAlways(limits: Limits, tools: string[]): string | undefined {
  const { system } = limits.settings;
  if (valueAt(system, 'security.folderTrust.enabled') === true)
    return `${system.file} turns security.folderTrust on, so it runs only where it also obeys the repository's own config`;
  const extra = textsAt(system, 'tools.core')
    .map((entry) => parseEntry(entry).tool)
    .find((tool) => !tools.includes(tool) && isOutranked(limits, tool));
  return extra && `${system.file} gives it ${extra}, and your organisation's policy allows that tool`;
}

function imposedOutsideSandbox({ settings: { defaults, system } }: Limits): string | undefined {
  const widening = [defaults, system].find((source) => textsAt(source, 'context.includeDirectories').length > 0);
  if (widening) return `${widening.file} opens further folders with context.includeDirectories`;
  const key = ['tools.discoveryCommand', 'telemetry.outfile'].find((each) => valueAt(system, each));
  const runsHooks = valueAt(system, 'hooksConfig.enabled') === true && Object.keys(asObject(system.values.hooks))[0];
  return key || runsHooks ? `${system.file} sets ${key ?? 'hooks'}` : undefined;
}

async function whyWritesAreUnguarded(task: Task, limits: Limits, signal?: AbortSignal): Promise<string | undefined> {
  const [unguarded] = task.protectedPaths;
  if (unguarded !== undefined) return `its rules cannot keep it from writing in ${unguarded}`;
  if (EDITING_TOOLS.some((tool) => isOutranked(limits, tool)))
    return "your organisation's policy allows its edits before the hub's rules can check them";
  const link = await findEscapedLink(task.cwd, signal);
  return link && `the link ${link} has a percent escape in its target, which its check of paths misreads`;
}

/** The policy refuses a percent escape in a path, and cannot see one in a link. With no shell, a run makes no link. */
async function findEscapedLink(folder: string, signal?: AbortSignal): Promise<string | undefined> {
  signal?.throwIfAborted();
  for (const entry of await readdir(folder, { withFileTypes: true }).catch(() => [])) {
    const path = join(folder, entry.name);
    if (entry.isSymbolicLink() && PERCENT_ESCAPE.test(await readlink(path).catch(() => ''))) return path;
    const found = entry.isDirectory() ? await findEscapedLink(path, signal) : undefined;
    if (found !== undefined) return found;
  }
  return undefined;
}
