import { LINK_MODE } from '../../../git/modes.js';
import { splitNul, type Git } from '../../../git/run-git.js';

const MAX_LINKS = 10;

export interface TreeFile {
  id: string;
  /** From the top of the tree, with every link resolved. */
  path: string;
}

/** Makes the lookup of a file in `tree`. It follows links as the system would, but never out of the tree. */
export async function treeFileFinder(git: Git, tree: string): Promise<(path: string) => Promise<TreeFile | undefined>> {
  const [files, links] = [new Map<string, string>(), new Map<string, string>()];
  for (const entry of splitNul((await git(['ls-tree', '-r', '-z', '--full-tree', tree])).stdout)) {
    const [, mode, id = '', path = ''] = /^(\d+) blob (\w+)\t(.*)$/s.exec(entry) ?? [];
    if (mode) (mode === LINK_MODE ? links : files).set(path, id);
  }

  const find = async (wanted: string, linksLeft: number): Promise<TreeFile | undefined> => {
    const parts = wanted.split('/');
    const walked: string[] = [];
    for (const [index, part] of parts.entries()) {
      if (part === '..' && walked.pop() === undefined) return undefined;
      if (['', '.', '..'].includes(part)) continue;
      const link = links.get([...walked, part].join('/'));
      if (link !== undefined) {
        const { stdout: target } = await git(['cat-file', 'blob', link], { allowFailure: true });
        if (linksLeft === 0 || target === '' || target.startsWith('/')) return undefined;
        return find([...walked, target, ...parts.slice(index + 1)].join('/'), linksLeft - 1);
      }
      walked.push(part);
    }
    const path = walked.join('/');
    const id = files.get(path);
    return id === undefined ? undefined : { id, path };
  };
  return (path) => find(path, MAX_LINKS);
}
