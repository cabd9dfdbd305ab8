import {
  chmodSync,
  cpSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
} from 'node:fs';
import { delimiter, join } from 'node:path';
import { execaSync } from 'execa';
import { describe, expect, test } from 'vitest';
import { createHub } from '../../src/hub/hub.js';
import { removePath } from '../../src/process/cleanup.js';
import { largeRemoval } from '../../src/process/large-removal.js';
import { exclusiveGit } from '../../src/workspaces/copies/copy.js';
import { runInCopy } from '../../src/workspaces/copies/run-in-copy.js';
import { variablesInCopy } from '../../src/workspaces/copies/variables.js';
import { createWorktree } from '../../src/workspaces/worktrees/lifecycle.js';
import { copyOf } from '../../src/workspaces/worktrees/store.js';
import { lacks } from '../support/capabilities.js';
import { createCopyBench, diffCopy } from './copy-bench.js';
import { installCalc, PYTHON } from './python-project.js';

async function createToolBench() {
  const bench = await createCopyBench();
  const confined = async (copy, command, hub = bench.hub) =>
    (await runInCopy(hub, copy, { command, timeoutMs: 120_000 })).output.trim();
  /** With no sandbox, so that the checkout is within reach, as it is for an agent. */
  const open = (cwd, command, env = {}) =>
    execaSync('sh', ['-c', `exec 2>&1; ${command}`], {
      cwd,
      env: { ...bench.env, ...env },
      extendEnv: false,
      reject: false,
    }).stdout;
  const forCommands = (copy, use) => bench.withCopy({ from: 'copy', copy, commandsOnly: true }, use);
  const hasOverlays = () => open(bench.root, 'bwrap --help').includes('--overlay');
  return { ...bench, confined, open, forCommands, hasOverlays };
}

describe.skipIf(lacks('bubblewrap', 'python'))('Python in a copy', () => {
  test.each([
    { kind: 'a .pth file', layout: 'src', ignore: '.venv' },
    { kind: 'a finder', layout: 'flat', ignore: 'inner' },
    { kind: 'an egg-link', layout: 'legacy', ignore: 'none' },
  ] as const)("imports the copy's code through $kind, where git's ignore rule is $ignore", async (project) => {
    const bench = await createToolBench();
    // A `#!` line can hold no space.
    bench.hub.settings.stateDir = join(bench.root, 'state folder');
    const module = installCalc(bench, project);
    const edit = (copy, word) => bench.write(join(copy.tree, module), `def main(): print("${word}")\n`);
    const ways =
      '.venv/bin/calc; cd /; "$OLDPWD/.venv/bin/python" -c "import calc; calc.main()"; cd "$OLDPWD"; . .venv/bin/activate; calc';
    expect(bench.open(bench.repo, ways)).toBe('user\nuser\nuser');

    await bench.withCopy({}, async (start, warnings) => {
      expect(warnings).toEqual([]);
      await bench.forCommands(start, async (copy) => {
        edit(copy, 'fast');
        expect(await bench.confined(copy, `calc; ${ways}`)).toBe('fast\nfast\nfast\nfast');
      });
      await bench.withCopy({ from: 'copy', copy: start }, async (copy) => {
        const variables = variablesInCopy(bench.hub, copy, bench.env);
        // Two edits of the same size, most likely in the same second.
        for (const word of ['copy', 'edit']) {
          edit(copy, word);
          expect(bench.open(copy.tree, ways, variables)).toBe([word, word, word].join('\n'));
        }
        expect((await diffCopy(bench.env, copy)).paths).toEqual([module]);
      });
    });

    const plain = join(bench.root, 'plain');
    cpSync(bench.repo, plain, { recursive: true, verbatimSymlinks: true });
    edit({ tree: plain }, 'copy');
    expect(bench.open(plain, ways), 'control').toBe('user\nuser\nuser');
  });

  test.each(['outside', 'snapshot'])("warns of an install that is %s, and imports the copy's code", async (kind) => {
    const bench = await createToolBench();
    const environment = kind === 'outside' ? join(bench.home, 'env') : join(bench.repo, '.venv');
    const module = installCalc(bench, { layout: 'src', ignore: '.venv', environment, editable: kind === 'outside' });
    bench.hub.env.PATH = `${environment}/bin:${bench.env.PATH}`;
    await bench.withCopy({}, async (copy, warnings) => {
      expect(warnings).toEqual([
        expect.stringContaining(`Python in ${kind === 'outside' ? environment : '.venv'} has`),
      ]);
      bench.write(join(copy.tree, module), 'def main(): print("copy")\n');
      expect(await bench.confined(copy, 'calc')).toBe('copy');
      const variables = variablesInCopy(bench.hub, copy, bench.hub.env);
      expect(bench.open(copy.tree, 'calc', { ...bench.hub.env, ...variables })).toBe('copy');
      expect(bench.open(copy.tree, 'calc', bench.hub.env), 'control').toBe('user');
    });
  });

  test('starts from an interpreter in the home folder, and a pyvenv.cfg or a link shows nothing else', async () => {
    const bench = await createToolBench();
    const [prefix, real] = [join(bench.home, 'conda'), realpathSync(PYTHON)];
    const library = bench.open(bench.root, `${PYTHON} -c 'import os; print(os.path.dirname(os.__file__))'`);
    const ownLibrary = join(prefix, 'lib', library.split('/').at(-1));
    cpSync(real, join(prefix, 'bin/python3'));
    mkdirSync(ownLibrary, { recursive: true });
    for (const name of readdirSync(library)) symlinkSync(join(library, name), join(ownLibrary, name));
    bench.commit({ '.gitignore': '.venv\n' });
    bench.open(bench.repo, `${prefix}/bin/python3 -m venv --without-pip .venv`);

    const secrets = ['conda/token', 'private/bin/key', 'private/lib/key'].map((path) =>
      bench.write(join(bench.home, path), 'secret'),
    );
    bench.write('evil/.venv/pyvenv.cfg', `home = ${bench.home}/private/bin\n`);
    mkdirSync(join(bench.repo, 'evil/.venv/bin'));
    symlinkSync(secrets[1], join(bench.repo, 'evil/.venv/bin/python'));
    const attempt = `cat ${secrets.join(' ')} evil/.venv/bin/python`;
    await bench.withCopy({}, async (copy) => {
      expect(await bench.confined(copy, `python -c 'import sys; print(sys.base_prefix)'`)).toBe(prefix);
      expect(await bench.confined(copy, attempt)).not.toContain('secret');
      expect(bench.open(copy.tree, attempt), 'control').toBe('secret'.repeat(4));
    });
  });
});

describe.skipIf(lacks('bubblewrap'))('a copy for commands', () => {
  /** Makes the tree that `script` leaves in a copy of `start`, and puts it into `copy` as a solve does. */
  async function switchTo(bench, copy, script) {
    await bench.withCopy({}, async (edited) => {
      bench.open(edited.tree, script);
      const git = exclusiveGit(bench.env, edited);
      await git(['add', '--all']);
      const tree = (await git(['write-tree'])).stdout.trim();
      cpSync(join(edited.gitDir, 'objects'), join(copy.gitDir, 'objects'), { recursive: true, force: false });
      await exclusiveGit(bench.env, copy)(['read-tree', '--reset', '-u', tree]);
    });
  }

  test.each([true, false])(
    'keeps its writes from one command to the next and to itself, overlays %s',
    async (mayOverlay) => {
      const bench = await createToolBench();
      bench.commit({ '.gitignore': 'node_modules\n', 'pkg/index.js': '', 'same.txt': '' });
      for (const path of ['node_modules/x/index.js', 'node_modules/y.js', 'pkg/node_modules/z.js'])
        bench.write(path, 'installed\n');
      bench.write(
        'node_modules/.bin/where',
        `#!/bin/sh\nexport NODE_PATH="${bench.repo}/node_modules:${bench.repo}-other"\necho $NODE_PATH`,
        0o555,
      );
      symlinkSync(join(bench.repo, 'a.txt'), join(bench.repo, 'node_modules/linked'));
      const withBin = createHub({ ...bench.env, PATH: `${bench.repo}/node_modules/.bin:${bench.env.PATH}` });
      if (!mayOverlay) bench.hub.settings.sandbox = 'off';

      await bench.withCopy({}, async (start) => {
        await bench.forCommands(start, async (copy) => {
          const run = (command) => bench.confined(copy, command, withBin);
          expect(existsSync(join(copy.tree, 'node_modules/y.js'))).toBe(!(mayOverlay && bench.hasOverlays()));
          const inode = await run('stat -c "%i %z" same.txt');
          await switchTo(
            bench,
            copy,
            `echo patched > a.txt; rm -r pkg; ln -s ${bench.outside} pkg; mkdir -p venv/bin; touch venv/pyvenv.cfg; cp /bin/true venv/bin/cat`,
          );
          expect(await run('stat -c "%i %z" same.txt')).toBe(inode);
          expect(await run('where; cat node_modules/linked; git log --format=%s -1')).toBe(
            `${copy.tree}/node_modules:${bench.repo}-other\npatched\nChange files`,
          );
          expect(await run('cd node_modules; rm -r x; mkdir x; echo more >> y.js')).toBe('');
          expect(await run('ls node_modules/x; cat node_modules/y.js')).toBe('installed\nmore');
        });
        for (const top of [start.tree, bench.repo])
          expect(bench.open(top, 'cat node_modules/x/index.js node_modules/y.js')).toBe('installed\ninstalled');
        expect(readdirSync(bench.outside)).toEqual([]);
        expect(readdirSync(join(bench.stateDir, 'copies'))).toHaveLength(1);
      });
    },
  );
});

test('a copy of a sparse checkout has the status that the user sees', async () => {
  const bench = await createCopyBench();
  bench.commit({ 'in/a.txt': '', 'in/gone.txt': '', 'out/b.txt': '' });
  bench.git('sparse-checkout', 'set', '--sparse-index', 'in');
  rmSync(join(bench.repo, 'in/gone.txt'));
  const status = (top) => bench.git('-C', top, 'status', '--porcelain');
  await bench.withCopy({}, async (start) => {
    const { tree } = copyOf(
      bench.stateDir,
      await createWorktree(bench.hub, await bench.repository(), bench.repo, 'id', start),
    );
    expect([bench.repo, start.tree, tree].map(status)).toEqual(Array(3).fill(' D in/gone.txt'));
  });
});

test.skipIf(lacks('permissionChecks'))('what cannot be read is skipped and named', async () => {
  const bench = await createCopyBench();
  bench.commit({ '.gitignore': 'node_modules\n' });
  const closed = ['closed', 'new.txt', 'node_modules/closed', 'node_modules/x.js'];
  for (const path of ['closed/a', 'new.txt', 'node_modules/closed/a', 'node_modules/x.js', 'node_modules/y.js'])
    bench.write(path, 'text');
  for (const path of closed) chmodSync(join(bench.repo, path), 0);
  try {
    await bench.withCopy({}, async ({ tree }, warnings) => {
      expect(warnings).toEqual([
        expect.stringMatching(/: closed, new.txt\.$/),
        expect.stringMatching(/: node_modules\/closed, node_modules\/x.js\.$/),
      ]);
      expect(readFileSync(join(tree, 'node_modules/y.js'), 'utf8')).toBe('text');
    });
  } finally {
    for (const path of closed) chmodSync(join(bench.repo, path), 0o700);
  }
});

test('a copy names a folder on PATH that it lacks, and the packages that pnpm installed as snapshots', async () => {
  const bench = await createCopyBench();
  bench.commit({ '.gitignore': 'node_modules\nconda\n' });
  for (const name of ['@x+ui@file+packages+ui/node_modules/@x/ui', 'packed@file+packed.tgz/node_modules/packed'])
    bench.write(`node_modules/.pnpm/${name}/package.json`, '{}');
  bench.write('conda/bin/python', '');
  bench.hub.env.PATH = [join(bench.repo, 'conda/bin'), join(bench.repo, 'node_modules'), bench.env.PATH].join(
    delimiter,
  );
  expect(await bench.withCopy({}, (_, warnings) => warnings)).toEqual([
    expect.stringContaining("the copy's edits: @x/ui."),
    expect.stringContaining('missing there: conda/bin.'),
  ]);
});

test.skipIf(lacks('symlinks', 'modes')).each([
  ['folders', 250, 1],
  ['files', 10, 50],
])('a folder with many %s is removed whole, and nothing behind its links', async (_, folders, files) => {
  const bench = await createCopyBench();
  const folder = join(bench.root, 'large');
  for (let index = 0; index < folders * files; index++)
    bench.write(join(folder, `a b\n${index % folders}/${index}`), '');
  const kept = bench.write(join(bench.outside, 'folder/kept'), '');
  symlinkSync(bench.outside, join(folder, 'link'));
  chmodSync(join(folder, 'a b\n7'), 0o500);
  expect(largeRemoval(folder)).toBeDefined();
  removePath(folder);
  expect([folder, kept].map(existsSync)).toEqual([false, true]);
});
