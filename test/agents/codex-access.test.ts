import { mkdirSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { codexAccess } from '../../src/agents/codex/access.js';
import { lacks } from '../support/capabilities.js';
import { createWorkbench } from '../support/workbench.js';

test.skipIf(lacks('bubblewrap'))(
  "a link in Codex's folder opens its state elsewhere, but never the project",
  async () => {
    const { home, repo, root, outside, stateDir } = await createWorkbench();
    const codexHome = join(home, 'codex-home');
    mkdirSync(codexHome);
    const links = { sessions: outside, project: repo, everything: root };
    for (const [name, target] of Object.entries(links)) symlinkSync(target, join(codexHome, name));
    const task: any = { cwd: repo, roots: [repo], write: false };
    const cli: any = { env: { CODEX_HOME: codexHome }, stateDir };
    expect(codexAccess(task, cli, {})?.writable).toEqual([codexHome, outside]);
  },
);
