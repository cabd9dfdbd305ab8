import { HubError } from '../common/errors.js';
import { oneLine } from '../common/text.js';
import { reviewMarkdown } from '../review/markdown.js';
import { SCOPES, SEVERITIES, type ReviewResult, type Severity } from '../review/types.js';
import { defineCommand, JSON_OPTION, ownHub, usageError } from './command.js';
import { paint, plain, print, printError, printJson } from './output.js';

/** Differs from the codes of a review that could not run, so that a script can tell the two apart. */
const FINDINGS_EXIT_CODE = 3;

export const command = defineCommand({
  usage: '[OPTIONS] [PATH...]',
  summary: 'Have several agents review the git change in this directory, and print their findings as Markdown.',
  options: {
    scope: { type: 'string', value: 'SCOPE', help: `${SCOPES.join(', ')}. The first is the default.` },
    ref: { type: 'string', value: 'REF', help: 'The base of a branch, or the commit.' },
    focus: { type: 'string', value: 'TEXT', help: 'What the reviewers should look at especially.' },
    agents: { type: 'string', multiple: true, value: 'LIST', help: 'NAME or NAME:MODEL, separated by commas.' },
    timeout: { type: 'string', value: 'SECONDS', help: 'How long each reviewer may take.' },
    'fail-on': {
      type: 'string',
      value: 'SEVERITY',
      help: `Exit with ${FINDINGS_EXIT_CODE} on a finding this severe or worse: ${SEVERITIES.join(', ')}.`,
    },
    json: JSON_OPTION,
  },
  async run({ options, positionals, hub, signal }) {
    const failOn = oneOf('fail-on', options['fail-on'], SEVERITIES);
    const timeoutSeconds = options.timeout === undefined ? undefined : Number(options.timeout);
    if (timeoutSeconds !== undefined && !(timeoutSeconds > 0)) throw usageError('--timeout takes a number of seconds.');
    const request = {
      cwd: process.cwd(),
      scope: oneOf('scope', options.scope, SCOPES),
      ref: options.ref,
      paths: positionals,
      focus: options.focus,
      agents: options.agents?.flatMap((list) => list.split(',')),
      timeoutSeconds,
    };
    const onProgress = (message: string, source = ''): void => {
      if (process.stderr.isTTY)
        printError(paint('dim', oneLine(hub.redact(`${source}: ${message}`), 100), process.stderr));
    };
    const { review } = await import('../review/review.js');
    const result = await review(ownHub(hub), request, { signal, onProgress });
    if (!('reviewers' in result)) throw new HubError(result.error.code, result.error.message, result.error.hint);

    if (options.json) printJson(result);
    else print(plain(reviewMarkdown(result)));
    if (!result.ok) return 1;
    return failOn && reaches(result, failOn) ? FINDINGS_EXIT_CODE : 0;
  },
});

function reaches({ counts }: ReviewResult, threshold: Severity): boolean {
  return SEVERITIES.slice(0, SEVERITIES.indexOf(threshold) + 1).some((level) => counts[level] > 0);
}

function oneOf<Word extends string>(
  option: string,
  given: string | undefined,
  words: readonly Word[],
): Word | undefined {
  const word = words.find((each) => each === given?.trim().toLowerCase());
  if (given !== undefined && !word) throw usageError(`--${option} takes ${words.join(', ')}, but got "${given}".`);
  return word;
}
