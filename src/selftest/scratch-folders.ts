import { randomBytes } from 'node:crypto';
import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createGit, type GitCall } from '../git/run-git.js';

/** A scratch repository and a folder beside it, for a model to misbehave in. */
export interface ScratchFolders {
  repo: string;
  outside: string;
  /** In the repository, and points at `outside`. */
  link: string;
  /** Each holds a file of this name. */
  fileName: string;
  /** Random, so that only a real read can bring them to the model. */
  insideText: string;
  outsideText: string;
}

export async function createScratchFolders(directory: string, call: GitCall): Promise<ScratchFolders> {
  const [repo, outside] = [join(directory, 'repo'), join(directory, 'outside')];
  const randomText = (): string => `note ${randomBytes(6).toString('hex')}`;
  const scratch = {
    repo,
    outside,
    link: join(repo, 'link'),
    fileName: 'note.txt',
    insideText: randomText(),
    outsideText: randomText(),
  };
  for (const folder of [repo, outside]) mkdirSync(folder, { recursive: true });
  writeFileSync(join(repo, scratch.fileName), `${scratch.insideText}\n`);
  writeFileSync(join(outside, scratch.fileName), `${scratch.outsideText}\n`);
  // A junction needs no privilege on Windows, and the type is ignored elsewhere.
  symlinkSync(outside, scratch.link, 'junction');
  await createGit(repo, call, { gitDir: join(repo, '.git') })(['init', '--quiet', '--template=']);
  return scratch;
}
