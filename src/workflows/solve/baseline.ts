import { HubError } from '../../common/errors.js';
import { oneLine, plural, tail } from '../../common/text.js';
import type { CallContext } from '../../hub/hub.js';
import { describeCheck, type CheckResult } from '../checks/check-result.js';
import type { Checker } from '../checks/checker.js';
import type { Baseline } from './types.js';

/** Names the starting state where progress names a member. */
export const BASELINE_SOURCE = 'your files';
const QUOTED_OUTPUT_CHARS = 600;
const COMMAND_CHARS = 100;

/** Runs the checks on the starting state. Throws if one cannot even start, as it could then judge no patch. */
export async function checkBaseline(
  checker: Checker,
  base: string,
  setup: string | undefined,
  { onProgress }: CallContext,
): Promise<{ baseline: Baseline; artefacts: string[] }> {
  const onCommand = (command: string): void => onProgress?.(`checking: ${command}`, BASELINE_SOURCE);
  const { results, unstarted, artefacts = [] } = await checker.run(base, { onCommand });
  if (unstarted) throw cannotStart(unstarted, unstarted.command === setup);
  const failed = results.filter(({ passed }) => !passed).length;
  onProgress?.(
    failed > 0 ? `fail ${failed} of ${plural(results.length, 'check')}` : 'pass the checks',
    BASELINE_SOURCE,
  );
  return { baseline: { checks: results }, artefacts };
}

function cannotStart(check: CheckResult, isSetup: boolean): HubError {
  const { command, output = '' } = check;
  const what = isSetup
    ? `the project's setup, ${quoted(command)}, ${describeCheck(check)} on the starting state`
    : `${quoted(command)} cannot run in a copy of the project`;
  const first = isSetup
    ? 'If that failure is the task, make the command a check instead. Otherwise correct it'
    : 'Correct the command';
  return new HubError(
    'spawn_failed',
    `No agent was asked, because ${what}. ${tail(output, QUOTED_OUTPUT_CHARS)}`.trim(),
    `${first}, or install what it needs. It has no network and an empty home folder: name ignored folders that it needs in AGENT_WORKTREE_INCLUDE, and tools outside PATH in AGENT_EXTRA_READS.`,
  );
}

/** The failed checks that pass on a second run. Any patch at all could seem to fix such a check. */
export async function findFlaky(checker: Checker, base: string, { checks }: Baseline): Promise<string[]> {
  if (checks.every(({ passed }) => passed) || checks.some(({ timedOut }) => timedOut)) return [];
  const { results } = await checker.run(base);
  const passesNow = new Set(results.filter(({ passed }) => passed).map(({ command }) => command));
  return checks.filter(({ command, passed }) => !passed && passesNow.has(command)).map(({ command }) => command);
}

export function baselineWarnings({ checks, flaky = [] }: Baseline): string[] {
  return [
    ...checks
      .filter(({ timedOut }) => timedOut)
      .map(({ command }) => `${quoted(command)} did not end in time on the starting state.`),
    ...flaky.map(
      (command) => `${quoted(command)} both failed and passed on the starting state, so its results may be chance.`,
    ),
  ];
}

function quoted(command: string): string {
  return `\`${oneLine(command, COMMAND_CHARS)}\``;
}
