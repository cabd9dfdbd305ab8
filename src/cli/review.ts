import { choice } from '../config/setting.js';
import { SCOPES, SEVERITIES } from '../workflows/review/terms.js';
import type { ReviewRequest, ReviewOutcome, Severity } from '../workflows/review/types.js';
import {
  defineCommand,
  JSON_OPTION,
  ownHub,
  parseOption,
  usageError,
  VERDICT_EXIT_CODE,
  type Command,
} from './command.js';
import { performCall } from './perform-call.js';
import { printReply } from './print-result.js';
import { AGENTS_OPTION, agentsOption, BACKGROUND_OPTION, TIMEOUT_OPTION, timeoutOption } from './run-options.js';

export const command: Command = defineCommand({
  usage: '[PATH...]',
  summary: 'Have several agents review the git change in the current directory, and print the findings as Markdown.',
  options: {
    scope: { type: 'string', value: 'SCOPE', help: `One of ${SCOPES.join(', ')}. The first is the default.` },
    ref: { type: 'string', value: 'REF', help: 'The base of the branch, or the commit.' },
    focus: { type: 'string', value: 'TEXT', help: 'What the reviewers should look at especially.' },
    'fail-on': {
      type: 'string',
      value: 'SEVERITY',
      help: `Exit with ${VERDICT_EXIT_CODE} on a finding this severe or worse: ${SEVERITIES.join(', ')}.`,
    },
    agents: AGENTS_OPTION,
    timeout: TIMEOUT_OPTION,
    background: BACKGROUND_OPTION,
    json: JSON_OPTION,
  },
  async run({ options, positionals, hub: shared, signal }) {
    const hub = ownHub(shared);
    const failOn = parseOption('fail-on', options['fail-on'], choice(...SEVERITIES));
    if (failOn && options.background)
      throw usageError('--fail-on needs the result, so it cannot go with --background.');
    const request: ReviewRequest = {
      cwd: process.cwd(),
      scope: parseOption('scope', options.scope, choice(...SCOPES)),
      ref: options.ref,
      paths: positionals,
      focus: options.focus,
      agents: agentsOption(options.agents),
      timeoutSeconds: timeoutOption(options.timeout, hub),
    };
    const reply = await performCall(hub, { kind: 'review', request }, signal, options.background);
    const exitCode = printReply(reply, options.json);
    return exitCode === 0 && reply.kind === 'review' && failOn && reaches(reply, failOn) ? VERDICT_EXIT_CODE : exitCode;
  },
});

function reaches({ findings }: ReviewOutcome, threshold: Severity): boolean {
  return findings.some(({ severity }) => SEVERITIES.indexOf(severity) <= SEVERITIES.indexOf(threshold));
}
