import { plural } from '../common/text.js';
import { applyRun } from '../runs/worktrees/apply.js';
import { defineCommand, JSON_OPTION, recordsHub, type Command } from './command.js';
import { plain, print, printJson } from './output.js';
import { runIdFrom } from './run-options.js';

export const command: Command = defineCommand({
  usage: 'RUN',
  summary: "Apply a worktree run's patch to your files, wholly or not at all, and remove the worktree.",
  options: { discard: { type: 'boolean', help: 'Drop the patch instead.' }, json: JSON_OPTION },
  async run({ options, positionals, hub }) {
    // Typing this command is the explicit consent to write.
    const result = await applyRun(
      recordsHub(hub, { write: true }),
      runIdFrom(positionals),
      options.discard ? 'discard' : 'apply',
    );
    const { changedFiles = [], warnings, cwd } = result;
    const done = options.discard ? 'Discarded.' : `Changed ${plural(changedFiles.length, 'file')} in ${cwd}.`;
    if (options.json) printJson(result);
    else print(plain([...changedFiles, ...warnings, done].join('\n')));
    return 0;
  },
});
