import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { findHelper } from '../../scripts/support/helper-programs.js';
import { bubblewrap } from '../../src/process/sandbox/bubblewrap.js';
import { CASELESS_FOLDER, lacks } from '../support/capabilities.js';
import { createWorkbench } from '../support/workbench.js';

test.skipIf(lacks('bubblewrap', 'ignoredCase'))('the sandbox keeps .git read-only in every spelling', async () => {
  const { repo, tmp } = await createWorkbench(undefined, CASELESS_FOLDER);
  const script = 'for git in .git .GIT .Git .gIt; do echo x > $git/written && echo $git; done; echo x > open';
  const writtenWith = async (closed) => {
    const access = { confineReads: true, readable: [], writable: [repo], protected: closed, hidden: [] };
    const [program, ...args] = bubblewrap(findHelper('bwrap')).prefix(access, repo, tmp);
    return (await execa(program, [...args, 'sh', '-c', script])).stdout;
  };
  expect(await writtenWith([join(repo, '.git')])).toBe('');
  expect(readFileSync(join(repo, 'open'), 'utf8')).toBe('x\n');
  expect(await writtenWith([]), 'control').toBe('.git\n.GIT\n.Git\n.gIt');
});
