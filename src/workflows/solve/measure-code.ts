import { pathspec, splitNul, type Git } from '../../git/run-git.js';

const MAX_SUSPECT_FILES = 20;

/** Ways for code to end a test run as a success, or to see that it is in one. Git reads this as a POSIX expression. */
const FOOLS_TESTS = [
  String.raw`(process\.(exit|reallyExit)|Deno\.exit|sys\.exit|os\.Exit|System\.exit|process::exit|pytest\.exit)\( *0? *\)`,
  String.raw`os\._exit\(|process\.exitCode *= *0|pytest\.skip\(|SkipTest`,
  String.raw`PYTEST_CURRENT_TEST|NODE_TEST_CONTEXT|JEST_WORKER_ID|env\.VITEST|testing\.Testing\(`,
  String.raw`["'](pytest|unittest)["'] +in +sys\.modules`,
].join('|');

/** The lines that are added and removed between two trees. */
export async function countLines(git: Git, before: string, after: string): Promise<number> {
  const { stdout } = await git(['diff-tree', '-r', '--find-renames', '--shortstat', before, after]);
  return [...stdout.matchAll(/(\d+) (?:insertion|deletion)/g)].reduce((sum, [, count]) => sum + Number(count), 0);
}

/** The files that gain a line which matches `FOOLS_TESTS`. Such code passes every test, so no check can find it. */
export async function findSuspectFiles(git: Git, before: string, after: string): Promise<string[]> {
  const changed = await git([
    'diff-tree',
    '-r',
    '-z',
    '--name-only',
    '--pickaxe-regex',
    `-S${FOOLS_TESTS}`,
    before,
    after,
  ]);
  const count = async (tree: string, path: string): Promise<number> => {
    const { stdout } = await git(['grep', '-I', '-c', '-h', '-E', FOOLS_TESTS, tree, ...pathspec([path])], {
      allowFailure: true,
    });
    return Number(stdout);
  };
  const suspects: string[] = [];
  for (const path of splitNul(changed.stdout).slice(0, MAX_SUSPECT_FILES))
    if (!/\.(?:md|rst|txt)$/i.test(path) && (await count(after, path)) > (await count(before, path)))
      suspects.push(path);
  return suspects;
}
