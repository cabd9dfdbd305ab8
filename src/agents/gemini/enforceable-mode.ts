import { readdir, readlink } from 'node:fs/promises';
import { join } from 'node:path';
import { HubError } from '../../common/errors.js';
import { asObject } from '../../common/json.js';
import { EDITING_TOOLS } from '../../parsers/gemini.js';
import { SANDBOX_FIX } from '../../process/sandbox/choose.js';
import type { Task } from '../agent.js';
import { parseEntry } from './rules.js';
import { textsAt, valueAt } from './settings.js';
import { isAllowedByOrganisation, type Restrictions } from './tools.js';

const ASK_ADMIN = 'Ask whoever manages Gemini CLI on this machine, or use another agent.';
const PERCENT_ESCAPE = /%[\da-f]{2}/i;

/** Throws where neither Gemini CLI's own rules nor the hub's sandbox can enforce the run's mode. */
export async function requireEnforceableMode(
  task: Task,
  restrictions: Restrictions,
  tools: string[],
  signal?: AbortSignal,
): Promise<void> {
  const refuse = (reason: string, fix: string): HubError =>
    new HubError('sandbox_unavailable', `The hub cannot limit what Gemini CLI changes: ${reason}.`, fix);
  const imposed = whyNeverEnforceable(restrictions, tools);
  if (imposed) throw refuse(imposed, ASK_ADMIN);
  if (task.sandboxed) return;

  const reason =
    whySandboxIsNeeded(restrictions) ??
    (task.write ? await whyWritesAreUnguarded(task, restrictions, signal) : undefined);
  if (reason) throw refuse(`${reason}, and the hub has no sandbox around it`, SANDBOX_FIX);
}

/** The system's settings take precedence over the hub's. Names one that not even the hub's sandbox makes safe. */
function whyNeverEnforceable(restrictions: Restrictions, tools: string[]): string | undefined {
  const { system } = restrictions.settings;
  if (valueAt(system, 'security.folderTrust.enabled') === true)
    return `${system.file} turns security.folderTrust on, so it runs only where it also obeys the repository's own config`;
  const extra = textsAt(system, 'tools.core')
    .map((entry) => parseEntry(entry).tool)
    .find((tool) => !tools.includes(tool) && isAllowedByOrganisation(restrictions, tool));
  return extra && `${system.file} gives it ${extra}, and your organisation's policy allows that tool`;
}

/** Names a setting of the organisation that lets Gemini CLI write or start a program outside its rules for tools. */
function whySandboxIsNeeded({ settings: { defaults, system } }: Restrictions): string | undefined {
  const widening = [defaults, system].find((source) => textsAt(source, 'context.includeDirectories').length > 0);
  if (widening) return `${widening.file} opens further folders with context.includeDirectories`;
  const key = ['tools.discoveryCommand', 'telemetry.outfile'].find((each) => valueAt(system, each));
  const runsHooks = valueAt(system, 'hooksConfig.enabled') === true && Object.keys(asObject(system.values.hooks))[0];
  return key || runsHooks ? `${system.file} sets ${key ?? 'hooks'}` : undefined;
}

async function whyWritesAreUnguarded(
  task: Task,
  restrictions: Restrictions,
  signal?: AbortSignal,
): Promise<string | undefined> {
  const [unguarded] = task.protectedPaths;
  if (unguarded !== undefined) return `its rules cannot keep it from writing in ${unguarded}`;
  if (EDITING_TOOLS.some((tool) => isAllowedByOrganisation(restrictions, tool)))
    return "your organisation's policy allows its edits before the hub's rules can check them";
  const link = await findEscapedLink(task.cwd, signal);
  return link && `the link ${link} has a percent escape in its target, which its check of paths misreads`;
}

/**
 * The run's policy refuses a percent escape in a path, but cannot see one in a link's target. One search before the run
 * is enough, since a run without the sandbox has no shell to make a link with.
 */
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
