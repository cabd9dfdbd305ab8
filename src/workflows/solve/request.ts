import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, isAbsolute, join } from 'node:path';
import { HubError } from '../../common/errors.js';
import { ancestors, isInside, realPath } from '../../common/paths.js';
import { PROJECT_CONFIG_NAME, readProjectConfig, type ProjectConfig } from '../../config/project-config.js';
import type { Repository } from '../../git/repository.js';
import type { Hub } from '../../hub/hub.js';
import { authorizeDirectory } from '../../policy/allowlist.js';
import { assertNotNested } from '../../policy/recursion.js';
import { assertWriteAllowed } from '../../policy/write-gate.js';
import { assertWithinCaps } from '../../records/spend/caps.js';
import { chooseMembers } from '../../runs/choose-members.js';
import { numberRepeats, type Member } from '../../runs/members.js';
import { checkWords, timeLimitSeconds } from '../../runs/turn/check-request.js';
import { authorizeRepository } from '../../workspaces/authorize-repository.js';
import { findCommandRunner, type CommandRunner } from '../../workspaces/copies/command-runner.js';
import { wordsOfCommand } from '../checks/test-files.js';
import { REPAIR_SECONDS } from '../review/ask-member.js';
import type { WorkflowStart } from '../workflow.js';
import { solvePrompt } from './prompt.js';
import { DEFAULT_ROUNDS, MAX_CHECK_CHARS, MAX_CHECKS, MAX_ROUNDS, SOLVE_TIMEOUT_SECONDS } from './terms.js';
import type { SolveRequest } from './types.js';

/** A request that has passed every check that costs nothing, with its defaults filled in. */
export interface SolveTask extends Pick<SolveRequest, 'prompt' | 'review' | 'effort'> {
  cwd: string;
  repository: Repository;
  project: ProjectConfig;
  members: Member[];
  checks: string[];
  /** Absent if there is no check. */
  runner?: CommandRunner;
  rounds: number;
  warnings: string[];
  /** For each turn of an agent, and for each command. */
  timeoutSeconds: number;
}

export async function checkSolveRequest(hub: Hub, request: SolveRequest, start: WorkflowStart): Promise<SolveTask> {
  const { allowedRoots } = hub.settings;
  const { signal } = start;
  const { prompt, review, effort, rounds = DEFAULT_ROUNDS } = request;
  const cwd = authorizeDirectory(allowedRoots, request.cwd);
  assertWriteAllowed(hub.settings);
  await assertNotNested(hub.env);
  assertWithinCaps(hub);
  if (prompt.trim() === '') throw new HubError('invalid_argument', 'The prompt is blank.');
  if (!Number.isInteger(rounds) || rounds < 0 || rounds > MAX_ROUNDS)
    throw new HubError('invalid_argument', `The number of rounds must be from 0 to ${MAX_ROUNDS}.`);

  const members = numberRepeats(chooseMembers(hub, request.agents));
  const repository = await authorizeRepository(allowedRoots, cwd, { env: hub.env, signal });
  const project = readProjectConfig(repository.root);
  const checks = chooseChecks(request.check ?? [], project.check);
  for (const command of [...checks, project.setup ?? []].flat()) assertNamesNoCheckout(hub, command, repository.root);
  const warnings = misplacedFileWarnings(repository.root, cwd, checks);
  for (const { model } of members)
    checkWords({ prompt: solvePrompt(prompt, checks), model, effort: effort?.trim() || undefined });
  const runner = checks.length > 0 ? await findCommandRunner(hub, { mayBeUnsandboxed: true, signal }) : undefined;
  const wantedSeconds = request.timeoutSeconds ?? (start.background ? undefined : SOLVE_TIMEOUT_SECONDS);
  const timeoutSeconds = timeLimitSeconds(hub, wantedSeconds, start);
  return {
    prompt,
    review,
    effort,
    cwd,
    repository,
    project,
    members,
    checks,
    runner,
    rounds,
    timeoutSeconds,
    warnings,
  };
}

/** The sum of the time limits of all that a solve can start. */
export function longestSeconds({ members: { length }, checks, rounds, review, timeoutSeconds }: SolveTask): number {
  const turns = length * (rounds + 1);
  // The starting state twice; and each patch after each turn, with the original tests, with its own in up to five ways, and with the others'.
  const checkRuns = 2 + turns + length * (length + 5);
  const reviews = review ? length * (length - 1) : 0;
  return (turns + checkRuns * (checks.length + 1)) * timeoutSeconds + reviews * (timeoutSeconds + REPAIR_SECONDS);
}

function chooseChecks(given: string[], ofProject: string[]): string[] {
  const named = given.map((command) => command.trim()).filter(Boolean);
  const checks = [...new Set(named.length > 0 ? named : ofProject)];
  if (checks.length <= MAX_CHECKS && checks.every((command) => command.length <= MAX_CHECK_CHARS)) return checks;
  const message = `A solve takes at most ${MAX_CHECKS} checks of ${MAX_CHECK_CHARS} characters each.`;
  throw new HubError('invalid_argument', message, 'Put them into a script, and name that as the check.');
}

/** A check that names the checkout finds it hidden, which a test runner can take for a pass, or tests the user's own files. */
function assertNamesNoCheckout({ env }: Hub, command: string, root: string): void {
  const home = env.HOME || homedir();
  // A home folder under git also holds the user's tools.
  if (isInside(root, home)) return;
  const paths = wordsOfCommand(command.replaceAll('\\ ', '\0'))
    .map((word) => word.replaceAll('\0', ' ').replace(/^[\w-]+=|["'()]/g, ''))
    .flatMap((word) => word.split(delimiter))
    .map((word) => word.replace(/^(?:~|\$HOME|\$\{HOME\})(?=\/)/, () => home))
    .filter((word) => isAbsolute(word));
  const named = paths.find((path) => ancestors(path).some((folder) => realPath(folder) === root));
  if (named === undefined) return;
  const message = `The checks run in a copy of the project, so they cannot name ${named} in your own files.`;
  throw new HubError('invalid_argument', message, 'Use a relative path. A check starts in the directory of the solve.');
}

function misplacedFileWarnings(root: string, cwd: string, checks: string[]): string[] {
  const file = join(cwd, PROJECT_CONFIG_NAME);
  if (cwd === root || !existsSync(file)) return [];
  const message = `${file} is not read, because it is not at the top of the repository.`;
  if (checks.length > 0) return [message];
  throw new HubError('invalid_setting', message, `Move it to ${root}, or name the checks in the call.`);
}
