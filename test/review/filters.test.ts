import { chmodSync, existsSync, readdirSync, readFileSync, renameSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { lacks } from '../support/capabilities.js';
import { createFakeBench, WRITE } from '../support/fake.js';
import { createWorkbench, type Workbench } from '../support/workbench.js';
import { commitAll, inspect } from './inspect.js';

const PLAIN = 'the launch word is marmalade\n';
const SAME_SIZE = PLAIN.replace('launch', 'LAUNCH');
const FILES = ['touched', 'edited', 'grown', 'moved', 'gone', 'untouched'].map((name) => `vault/${name}.txt`);
const filtered = (...names: string[]) => names.map((name) => ({ file: `vault/${name}.txt`, reason: 'filtered' }));
const byName = (leftOut) => leftOut.toSorted((a, b) => a.file.localeCompare(b.file));

const SET_UPS = {
  'git-crypt': (bench: Workbench) => bench.git('crypt', 'init'),
  'git-crypt-team': (bench: Workbench) => bench.git('crypt', 'init', '--key-name', 'team'),
  lfs: (bench: Workbench) => bench.git('lfs', 'install', '--skip-repo'),
  scramble(bench: Workbench) {
    const program = bench.write('.git/scramble.sh', `#!/bin/sh\ntouch ${bench.outside}/ran\ntr a-z n-za-m\n`, 0o755);
    bench.git('config', '--global', 'filter.scramble.clean', program);
    bench.git('config', '--global', 'filter.scramble.required', 'true');
  },
};

function fillVault(bench: Workbench, filter: string, attributesFile = '.gitattributes') {
  SET_UPS[filter](bench);
  bench.write(attributesFile, `vault/** filter=${filter}\n`);
  for (const file of FILES) bench.write(file, `${PLAIN}${file}\n`);
  commitAll(bench);
  rmSync(join(bench.outside, 'ran'), { force: true });
}

function touch(bench: Workbench, file: string) {
  utimesSync(join(bench.repo, file), new Date(), new Date(Date.now() - 60_000));
}

describe('a file under a clean filter', () => {
  it.skipIf(lacks('gitCrypt'))('stays out when it was moved from under the filter and edited', async () => {
    const bench = await createWorkbench();
    fillVault(bench, 'git-crypt');
    rmSync(join(bench.repo, 'vault/moved.txt'));
    bench.write('moved.txt', `${PLAIN}more\n`);
    bench.write('other.txt', 'shown\n');
    const { diff } = await inspect(bench);
    expect([diff.includes('marmalade'), diff.includes('shown')]).toEqual([false, true]);
  });

  it.skipIf(lacks('gitCrypt', 'gitLfs')).each(['git-crypt', 'git-crypt-team', 'lfs'])(
    'is told from its stored form by %s’s checksum',
    async (filter) => {
      const bench = await createWorkbench();
      fillVault(bench, filter);
      touch(bench, 'vault/touched.txt');
      await expect(inspect(bench)).rejects.toThrow(/there are no uncommitted changes\.$/);

      bench.write('vault/edited.txt', `${SAME_SIZE}vault/edited.txt\n`);
      bench.write('vault/grown.txt', PLAIN.repeat(3));
      bench.write('vault/new.txt', PLAIN);
      renameSync(join(bench.repo, 'vault/moved.txt'), join(bench.repo, 'outside-the-vault.txt'));
      rmSync(join(bench.repo, 'vault/gone.txt'));
      const before = bench.treeHash(bench.repo);
      const seen = await inspect(bench, {}, [
        ['vault/edited.txt', 1, SAME_SIZE],
        ['vault/untouched.txt', 1, PLAIN],
      ]);
      expect(byName(seen.leftOut)).toEqual([
        { file: 'outside-the-vault.txt', reason: 'filtered' },
        ...filtered('edited', 'gone', 'grown', 'new'),
      ]);
      expect(seen).toMatchObject({ diff: '', undecided: [] });
      expect(JSON.stringify(seen)).not.toContain('marmalade');
      expect(bench.treeHash(bench.repo)).toBe(before);

      rmSync(join(bench.repo, 'outside-the-vault.txt'));
      bench.git('add', '--all');
      const staged = await inspect(bench, { scope: 'staged' });
      commitAll(bench);
      for (const { leftOut, diff } of [staged, await inspect(bench, { scope: 'commit' })]) {
        expect(leftOut).toEqual(expect.arrayContaining(filtered('edited', 'grown', 'new')));
        expect(diff).toBe('');
      }
    },
  );

  it.skipIf(lacks('gitCrypt'))(
    'stays hidden when git-crypt’s attribute is taken away, or `git mv` takes it out of reach',
    async () => {
      const bench = await createWorkbench();
      fillVault(bench, 'git-crypt');
      bench.git('mv', 'vault/moved.txt', 'moved.txt');
      touch(bench, 'moved.txt');
      rmSync(join(bench.repo, '.gitattributes'));
      touch(bench, 'vault/touched.txt');
      bench.write('vault/grown.txt', PLAIN.repeat(3));
      const { diff, leftOut } = await inspect(bench);
      expect(byName(leftOut)).toEqual([{ file: 'moved.txt', reason: 'filtered' }, ...filtered('grown')]);
      expect(diff).not.toContain('marmalade');
    },
  );

  it.skipIf(lacks('scripts')).each(['.gitattributes', '.git/info/attributes', '../own-attributes'])(
    'of any other kind is named as undecided at the same size, with its attribute in %s',
    async (attributesFile) => {
      const bench = await createWorkbench();
      bench.git('config', 'core.attributesFile', join(bench.repo, '../own-attributes'));
      fillVault(bench, 'scramble', attributesFile);
      touch(bench, 'vault/touched.txt');
      await expect(inspect(bench)).rejects.toThrow(/no uncommitted changes.*could tell.*: vault\/touched\.txt\./);

      bench.write('vault/grown.txt', PLAIN.repeat(3));
      bench.write('vault/new.txt', PLAIN);
      const { leftOut, undecided, diff } = await inspect(bench);
      expect({ leftOut, undecided, diff }).toEqual({
        leftOut: filtered('grown', 'new'),
        undecided: ['vault/touched.txt'],
        diff: '',
      });
      expect(existsSync(join(bench.outside, 'ran'))).toBe(false);

      // The control: git itself runs the filter.
      bench.git('status');
      expect(existsSync(join(bench.outside, 'ran'))).toBe(true);
    },
  );

  it.skipIf(lacks('gitCrypt'))(
    'reaches neither the real Codex nor a record, as it does once the filter is gone',
    async () => {
      const bench = await createWorkbench();
      fillVault(bench, 'git-crypt');
      touch(bench, 'vault/touched.txt');
      bench.write('vault/grown.txt', PLAIN.repeat(3));
      bench.write('a.txt', 'beta\n');
      bench.model.play(() => ({ text: JSON.stringify({ verdict: 'approve', summary: 'Fine.', findings: [] }) }));
      const hub = await bench.startHub();
      const review = () => hub.call('agent_review', { cwd: bench.repo, agents: ['codex'] });

      expect(await review()).toMatchObject({ ok: true, change: { files: 2, leftOut: filtered('grown') } });
      expect(bench.model.turns[0].prompt).toContain('- vault/grown.txt (under a git filter');
      expect(JSON.stringify(bench.model.turns)).not.toContain('marmalade');
      const stored = readdirSync(join(bench.stateDir, 'runs'), { recursive: true, withFileTypes: true });
      for (const entry of stored.filter((each) => each.isFile()))
        expect(readFileSync(join(entry.parentPath, entry.name), 'utf8')).not.toContain('marmalade');

      bench.git('config', '--remove-section', 'filter.git-crypt');
      bench.write('vault/new.txt', PLAIN);
      await review();
      expect(bench.model.turns.at(-1).prompt).toContain('marmalade');
    },
  );

  it.skipIf(lacks('gitCrypt', 'shell'))(
    'is listed by a write run in place when it changes, and its text stays out of the stored diff',
    async () => {
      const bench = await createFakeBench();
      fillVault(bench, 'git-crypt');
      bench.write('vault/grown.txt', PLAIN.repeat(3));
      bench.write('vault/edited.txt', PLAIN.repeat(2));
      const shell =
        'touch vault/touched.txt vault/grown.txt; sed s/launch/LAUNCH/ vault/edited.txt > next; mv next vault/edited.txt; cp vault/gone.txt vault/new.txt';
      const { changedFiles, runId } = await bench.run([{ shell }, { answer: 'Done.' }], WRITE);
      expect(changedFiles).toEqual(['vault/edited.txt', 'vault/new.txt']);
      const patch = readFileSync(join(bench.stateDir, 'runs', runId, 'patch.diff'), 'utf8');
      expect(patch).toContain('its content is left out');
      expect(patch).not.toContain('marmalade');
    },
  );

  it.skipIf(lacks('gitLfs', 'modes'))('changes when only its mode does', async () => {
    const bench = await createWorkbench();
    fillVault(bench, 'lfs');
    chmodSync(join(bench.repo, 'vault/touched.txt'), 0o755);
    expect((await inspect(bench)).leftOut).toEqual(filtered('touched'));
  });
});

it.each(['.gitattributes', '.git/info/attributes'])(
  'ident and working-tree-encoding in %s are applied as git applies them',
  async (attributesFile) => {
    const bench = await createWorkbench();
    const wide = (text: string) => Buffer.from(text, 'utf16le');
    bench.write(attributesFile, 'id.c ident\nwide.txt working-tree-encoding=UTF-16LE\n');
    bench.write('id.c', '/* $Id$ */\n');
    bench.write('wide.txt', wide('Größe\n'));
    commitAll(bench);
    rmSync(join(bench.repo, 'id.c'));
    bench.git('checkout', 'id.c');
    expect(readFileSync(join(bench.repo, 'id.c'), 'utf8')).toContain('$Id: ');
    for (const file of ['id.c', 'wide.txt']) touch(bench, file);
    await expect(inspect(bench)).rejects.toMatchObject({ code: 'nothing_to_review' });
    bench.write('wide.txt', wide('Grüße\n'));
    expect((await inspect(bench)).diff).toContain('-Größe\n+Grüße');
  },
);
