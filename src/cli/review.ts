import { AGENT_SETTINGS, VERIFY_LEVELS } from '../config/agent-settings.js';
import { choice, integer } from '../config/setting-parsers.js';
import { readSetting } from '../config/setting.js';
import { MAX_MEMBERS } from '../runs/members.js';
import { bySeverity } from '../workflows/review/merge.js';
import { SCOPES, SEVERITIES } from '../workflows/review/terms.js';
import type { ReviewRequest } from '../workflows/review/types.js';
import { AGENTS_OPTION, agentsOption } from './agents-option.js';
import {
  defineCommand,
  JSON_OPTION,
  ownHub,
  parseOption,
  usageError,
  VERDICT_EXIT_CODE,
  type Command,
} from './command.js';
import { lastToReview } from './last-run.js';
import { performCall } from './perform-call.js';
import { isLast, resolveRun } from './resolve-run.js';
import { FORMAT_OPTION, formatOption, needsReview, printInFormat } from './review-format.js';
import { BACKGROUND_OPTION, EFFORT_OPTION, TIMEOUT_OPTION, timeoutOption } from './run-options.js';

export const command: Command = defineCommand({
  usage: '[PATH...]',
  summary: 'Have several agents review the git change in the current directory, and print the findings as Markdown.',
  options: {
    scope: {
      type: 'string',
      value: 'SCOPE',
      help: `One of ${SCOPES.join(', ')}. The first is the default, and all is the branch with its uncommitted work.`,
    },
    ref: {
      type: 'string',
      value: 'REF',
      help: 'The base for branch and all, the commit, the range as A..B or A...B, or the run, which can be `last`.',
    },
    focus: { type: 'string', value: 'TEXT', help: 'What the reviewers should look at especially.' },
    exclude: { type: 'string', multiple: true, value: 'GLOB', help: 'Leave these paths out. Repeat it for several.' },
    verify: {
      type: 'string',
      value: 'LEVEL',
      help: `How far the findings are checked: ${VERIFY_LEVELS.join(', ')}. By default AGENT_REVIEW_VERIFY, which is examine.`,
    },
    previous: {
      type: 'string',
      value: 'RUN',
      help: 'An earlier review, or `last`, whose findings are told apart as fixed or open.',
    },
    dismiss: {
      type: 'string',
      multiple: true,
      value: 'IDS',
      help: 'Findings of that review to set aside for good, comma-separated.',
    },
    'min-reviewers': {
      type: 'string',
      value: 'COUNT',
      help: 'Fail unless this many give a valid review. By default 1.',
    },
    'fail-on': {
      type: 'string',
      value: 'SEVERITY',
      help: `Exit with ${VERDICT_EXIT_CODE} on a finding this severe or worse: ${SEVERITIES.join(', ')}.`,
    },
    agents: AGENTS_OPTION,
    effort: EFFORT_OPTION,
    timeout: TIMEOUT_OPTION,
    background: BACKGROUND_OPTION,
    format: FORMAT_OPTION,
    json: JSON_OPTION,
  },
  async run({ options, positionals, tokens, hub: shared, signal }) {
    const verify = parseOption('verify', options.verify, choice(...VERIFY_LEVELS));
    // Typing this flag is the consent to write in private copies, and to run tests there.
    const hub = ownHub(shared, { write: verify === 'prove' });
    const failOn = parseOption('fail-on', options['fail-on'], choice(...SEVERITIES));
    if (failOn && options.background)
      throw usageError('--fail-on needs the result, so it cannot go with --background.');
    const format = formatOption(options);
    if (needsReview(format) && options.background)
      throw usageError(
        `--format ${format} needs the result, so it cannot go with --background. Give it to \`show\` later.`,
      );
    const scope = parseOption('scope', options.scope, choice(...SCOPES));
    const { ref, previous } = options;
    const request: ReviewRequest = {
      cwd: process.cwd(),
      scope,
      ref: scope === 'run' && ref?.trim() ? await resolveRun(hub, ref, { last: lastToReview }) : ref,
      paths: positionals,
      focus: options.focus,
      exclude: options.exclude,
      verify,
      // The review itself knows which earlier one `last` is.
      previous: previous?.trim() && !isLast(previous) ? await resolveRun(hub, previous) : previous,
      dismiss: options.dismiss?.flatMap((list) => list.split(/[\s,]+/)),
      minReviewers: parseOption('min-reviewers', options['min-reviewers'], integer(1, MAX_MEMBERS)),
      effort: options.effort,
      agents: agentsOption(hub.agents, tokens, 'paths'),
      timeoutSeconds: timeoutOption(options.timeout, hub),
    };
    const reply = await performCall(hub, { kind: 'review', request }, signal, options.background);
    const exitCode = await printInFormat(hub, reply, format);
    if (exitCode !== 0 || reply.kind !== 'review' || !failOn) return exitCode;
    // Refuted findings count unless the user chose to have findings examined. Otherwise a script from before there
    // were examiners would begin to pass on a model's word.
    const choseToVerify =
      verify !== undefined || readSetting(AGENT_SETTINGS.reviewVerify, hub.env).source.kind !== 'default';
    const counted = reply.findings.filter(({ standing }) => !choseToVerify || standing !== 'refuted');
    return counted.some((finding) => bySeverity(finding, { severity: failOn }) <= 0) ? VERDICT_EXIT_CODE : 0;
  },
});
