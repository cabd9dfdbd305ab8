import { join } from 'node:path';
import * as z from 'zod';
import { readJson, writePrivateFile } from '../../../common/files.js';
import { locateRepository } from '../../../git/locate.js';
import { prefixOf } from '../../../git/paths.js';
import { runFolder } from '../../../records/store.js';
import type { Change } from '../change/with-change.js';
import { FileHunks, readHunks } from './hunks.js';

/** Where a reviewed change lies in its repository. It is stored, since the repository moves on. */
const Layout = z.object({
  /** `cwd` within its repository: empty, or ending in a slash. */
  prefix: z.string(),
  /** Present only if the change is what a pull request with this commit as its head shows. */
  headCommit: z.string().optional(),
  /** The changed files whose diff GitHub shows. */
  files: z.array(FileHunks),
});
export type Layout = z.infer<typeof Layout>;

const StoredLayout = Layout.extend({ version: z.literal(1) });

/** Never fails the review: without hunks its findings are listed, and not put on their lines. */
export async function saveLayout(stateDir: string, runId: string, change: Change): Promise<void> {
  const layout = await layoutOf(change).catch((): Layout => ({ prefix: change.prefix, files: [] }));
  try {
    writePrivateFile(layoutFile(stateDir, runId), JSON.stringify({ version: 1, ...layout }));
  } catch {
    // Without the file, this review is read like a review of an earlier release.
  }
}

export async function layoutOf(change: Change): Promise<Layout> {
  const headCommit = (await isPullRequest(change)) ? change.commit : undefined;
  return { prefix: change.prefix, headCommit, files: await readHunks(change) };
}

/** Earlier releases stored none, so their prefix comes from where `cwd` lies now. Undefined if nothing tells it. */
export function readLayout(stateDir: string, runId: string, cwd: string): Layout | undefined {
  const stored = StoredLayout.safeParse(readJson(layoutFile(stateDir, runId))).data;
  if (stored) return stored;
  const root = locateRepository(cwd)?.root;
  return root === undefined ? undefined : { prefix: prefixOf(root, cwd), files: [] };
}

/** A pull request shows its head against the merge base. One commit, or `A..B`, may be any part of that. */
async function isPullRequest({ isFromMergeBase, commit, base, git }: Change): Promise<boolean> {
  if (commit === undefined || !isFromMergeBase) return false;
  // By default CI checks out GitHub's trial merge of the head into the base, which is no commit of the pull request.
  const mergedInto = /^tree \w+\nparent (\w+)\nparent /.exec((await git(['cat-file', 'commit', commit])).stdout)?.[1];
  return !mergedInto || (await git(['rev-parse', `${mergedInto}^{tree}`])).stdout.trim() !== base;
}

function layoutFile(stateDir: string, runId: string): string {
  return join(runFolder(stateDir, runId), 'layout.json');
}
