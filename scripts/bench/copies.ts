import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findRepository } from '../../src/git/repository.js';
import { createHub } from '../../src/hub/hub.js';
import { runInCopy } from '../../src/workspaces/copies/run-in-copy.js';
import { withThrowawayCopy } from '../../src/workspaces/copies/throwaway.js';
import type { Stage } from '../support/stage.js';
import { interleave, ratioRow, timed, type Row } from './measure.js';

const SOURCE_FILES = 500;

export async function copies(stage: Stage): Promise<Row[]> {
  writeFiles(join(stage.repo, 'src'), SOURCE_FILES);
  writeFileSync(join(stage.repo, '.gitignore'), 'node_modules\n');
  stage.git('add', '.');
  stage.git('commit', '--quiet', '--message', 'Add files');
  const small = await timeCopies(stage, 5000);
  const large = await timeCopies(stage, 50_000);
  return [
    ratioRow('A copy with 5,000 files in `node_modules`, over `cp -a` and `rm -rf`', small.full, small.plain, 1),
    ratioRow('The same with 50,000', large.full, large.plain, 1),
    ratioRow('The same for a check, with one command run in it', large.forCheck, large.plain, 0.25),
  ];
}

/** Each case makes a copy and removes it again. */
async function timeCopies(
  stage: Stage,
  installedFiles: number,
): Promise<Record<'plain' | 'full' | 'forCheck', number>> {
  writeFiles(join(stage.repo, 'node_modules'), installedFiles);
  const hub = createHub(stage.env);
  const repository = await findRepository(stage.repo, { env: hub.env });
  if (!repository) throw new Error('The stage has no repository.');
  const checkout = { from: 'checkout', repository, cwd: stage.repo } as const;

  return withThrowawayCopy(hub, checkout, (start) => {
    // Each case begins with nothing left to write, so that none pays for another's files.
    const afterSync = (work: () => unknown) => (): Promise<number> => (execFileSync('sync'), timed(work));
    return interleave(3, {
      plain: afterSync(() => execFileSync('sh', ['-c', 'cp -a "$0" "$0.copy" && rm -rf "$0.copy"', stage.repo])),
      full: afterSync(() => withThrowawayCopy(hub, checkout, () => Promise.resolve())),
      forCheck: afterSync(() =>
        withThrowawayCopy(hub, { from: 'copy', copy: start, commandsOnly: true }, async (copy) => {
          const command = 'test -f node_modules/p0/d0/f0.js';
          const { exitCode } = await runInCopy(hub, copy, { command, timeoutMs: 60_000 });
          if (exitCode !== 0) throw new Error('The command did not find the installed files.');
        }),
      ),
    });
  });
}

/** Sizes and folders as in a real `node_modules`: mostly a few kilobytes, and about seven files to a folder. */
function writeFiles(top: string, count: number): void {
  for (let index = 0; index < count; index++) {
    const folder = join(top, `p${Math.floor(index / 50)}`, `d${index % 7}`);
    mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `f${index}.js`), `// ${index}\n`.repeat(index % 10 === 0 ? 3000 : 30 + (index % 400)));
  }
}
