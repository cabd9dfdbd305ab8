import { resolve } from 'node:path';
import { plural } from '../common/text.js';
import { PATCH_WORDS, patchCommand } from '../report/patch-advice.js';
import { applyRunOrSolve, type AppliedPatch } from '../workflows/history/apply-solve.js';
import { defineCommand, JSON_OPTION, recordsHub, usageError, type Command } from './command.js';
import { lastApplied, lastPatch } from './last-run.js';
import { describeWarning, paint, plain, print, printError, printJson, shortId } from './output.js';
import { resolveRun } from './resolve-run.js';
import { runNameFrom } from './run-options.js';

export const command: Command = defineCommand({
  usage: 'RUN',
  summary:
    "Merge a worktree run's patch, or the one that a solve recommends, into your files, wholly or not at all, and remove the worktrees. RUN can be `last` while no other patch waits.",
  options: {
    discard: { type: 'boolean', help: 'Drop the patch instead.' },
    undo: {
      type: 'boolean',
      help: 'Take an applied patch back, and keep what you changed since. `last` is the one applied last.',
    },
    to: {
      type: 'string',
      value: 'DIR',
      help: 'Where the repository is now, if it was moved and the hub does not find it.',
    },
    json: JSON_OPTION,
  },
  async run({ options, positionals, hub }) {
    if (options.discard && options.undo) throw usageError('Choose one of --discard and --undo.');
    const action = options.discard ? 'discard' : options.undo ? 'undo' : 'apply';
    const to = options.to === undefined ? undefined : resolve(options.to);
    // Typing this command is the explicit consent to write.
    const writer = recordsHub(hub, { write: true, directory: to });
    const last = action === 'undo' ? lastApplied : lastPatch;
    const runId = await resolveRun(writer, runNameFrom(positionals), { last, anywhere: to !== undefined });
    const result = await applyRunOrSolve(writer, runId, action, { to });
    if (options.json) printJson(result);
    else print(describe(result));
    if (!options.json && action !== 'discard' && process.stderr.isTTY) {
      const state = action === 'undo' ? 'undone' : 'applied';
      const next = `${PATCH_WORDS[state].action} with: ${patchCommand(state, shortId(runId))}`;
      printError(paint('dim', next, process.stderr));
    }
    return 0;
  },
});

function describe({ action, changedFiles = [], mergedFiles, warnings, cwd, candidate }: AppliedPatch): string {
  const merged = new Set(mergedFiles);
  const changed = `${action === 'undo' ? 'Undone. ' : ''}Changed ${plural(changedFiles.length, 'file')} in ${cwd}${candidate ? `, by the patch of ${candidate.member}` : ''}.`;
  return [
    ...changedFiles.map((file) => plain(merged.has(file) ? `${file} (merged with your edits)` : file)),
    ...warnings.map((warning) => describeWarning(warning)),
    plain(action === 'discard' ? 'Discarded.' : changed),
  ].join('\n');
}
