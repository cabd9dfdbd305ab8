import {
  mkdirSync,
  mkdtempSync,
  readFileSync,
  readlinkSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join, relative } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { newRunId } from '../../src/records/store.js';
import { copyFiles } from '../../src/workspaces/copies/copy-files.js';
import { worktreePaths } from '../../src/workspaces/worktrees/store.js';
import { lacks } from '../support/capabilities.js';
import { createCopyBench } from './copy-bench.js';

const system = vi.hoisted(() => ({ allowsSymlinks: true }));

vi.mock('node:fs', async (importOriginal) => {
  const fs = await importOriginal<typeof import('node:fs')>();
  const symlinkSync = (target, path, type) => {
    if (system.allowsSymlinks || type === 'junction') return fs.symlinkSync(target, path, type);
    throw Object.assign(new Error('EPERM: operation not permitted, symlink'), { code: 'EPERM' });
  };
  return { ...fs, symlinkSync };
});

/** A checkout whose packages are linked by junctions, as pnpm and npm's workspaces do on Windows. */
function createWorkspace() {
  const base = realpathSync.native(mkdtempSync(join(tmpdir(), 'links-')));
  onTestFinished(() => rmSync(base, { recursive: true }));
  const [from, to, store] = ['checkout', 'copy', 'store'].map((name) => join(base, name));
  for (const folder of [join(from, 'packages/ui'), join(from, 'node_modules'), to, store])
    mkdirSync(folder, { recursive: true });
  writeFileSync(join(from, 'packages/ui/index.js'), "the user's");
  symlinkSync(from, join(base, 'shortcut'), 'junction');
  symlinkSync(join(from, 'packages/ui'), join(from, 'node_modules/ui'), 'junction');
  symlinkSync(join(base, 'shortcut/packages/ui'), join(from, 'node_modules/indirect'), 'junction');
  symlinkSync(store, join(from, 'node_modules/global'), 'junction');
  return { from, to, store };
}

describe.each([true, false])('a junction in a copy, with the privilege for symlinks %s,', (allowsSymlinks) => {
  async function copyWorkspace(options) {
    const workspace = createWorkspace();
    system.allowsSymlinks = allowsSymlinks;
    onTestFinished(() => void (system.allowsSymlinks = true));
    // The links are copied before what they lead to.
    await copyFiles(workspace.from, workspace.to, ['packages', 'node_modules'], options);
    for (const name of ['ui', 'indirect']) writeFileSync(join(workspace.to, 'node_modules', name, 'index.js'), name);
    return { ...workspace, read: (root) => readFileSync(join(root, 'packages/ui/index.js'), 'utf8') };
  }

  test('leads into the copy, unless it led out of the checkout', async () => {
    const { from, to, store, read } = await copyWorkspace({});
    expect([read(from), read(to)]).toEqual(["the user's", 'indirect']);
    expect(realpathSync.native(join(to, 'node_modules/global'))).toBe(store);
  });

  test('control: with its target kept, it writes into the checkout', async () => {
    const { from, read } = await copyWorkspace({ keepsLinkTargets: true });
    expect(read(from)).toBe('indirect');
  });
});

test.skipIf(lacks('symlinks'))(
  'an included link is moved into the copy, and a tracked one keeps its text',
  async () => {
    const bench = await createCopyBench();
    const target = join(bench.repo, 'a.txt');
    symlinkSync(target, join(bench.repo, 'tracked'));
    bench.commit({ '.gitignore': 'node_modules\n', '.agent-hub.toml': 'include = ["node_modules"]\n' });
    mkdirSync(join(bench.repo, 'node_modules'));
    symlinkSync(target, join(bench.repo, 'node_modules/linked'));
    // `npm link` goes through a global folder, and `file:../outside` is a relative link.
    symlinkSync(target, join(bench.outside, 'global'));
    const outside = relative(join(bench.repo, 'node_modules'), bench.outside);
    symlinkSync(join(outside, 'global'), join(bench.repo, 'node_modules/global'));
    symlinkSync(outside, join(bench.repo, 'node_modules/sibling'));
    await bench.withCopy({}, async ({ tree }, warnings) => {
      const links = ['tracked', 'node_modules/linked', 'node_modules/global', 'node_modules/sibling'];
      const targets = links.map((path) => readlinkSync(join(tree, path)));
      expect(targets).toEqual([target, join(tree, 'a.txt'), join(tree, 'a.txt'), bench.outside]);
      expect(warnings).toEqual([expect.stringMatching(/still lead to your own files.*: tracked\.$/)]);
    });
  },
);

test("a worktree's path adds 36 characters to the state folder's", () => {
  const stateDir = realpathSync.native(tmpdir());
  expect(worktreePaths(stateDir, newRunId()).tree.length - stateDir.length).toBe(36);
});

test('a file whose path passes 260 characters in the copy is copied, and git is told to take it', async () => {
  const bench = await createCopyBench();
  const path = `${'folder/'.repeat(Math.floor((250 - bench.repo.length) / 7))}file`;
  bench.commit({ [path]: 'deep' });
  const { git } = await bench.repository();
  expect((await git(['config', 'core.longpaths'])).stdout.trim()).toBe('true');
  await bench.withCopy(bench.treeOf('HEAD'), async ({ tree }) => {
    expect(join(tree, path).length).toBeGreaterThan(260);
    expect(readFileSync(join(tree, path), 'utf8')).toBe('deep');
  });
});
