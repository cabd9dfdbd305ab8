import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { execa } from 'execa';
import { onTestFinished } from 'vitest';
import { REAL_CLIS_BIN } from '../../scripts/real-clis.js';
import { connectHub, type CallOptions, type HubClient, type HubOptions } from '../../scripts/support/hub-client.js';
import { configureHome, type UserConfig } from '../../scripts/support/scripted-home.js';
import { createStage } from '../../scripts/support/stage.js';
import type { Env } from '../../src/config/setting.js';
import { entryPath } from '../../src/package.js';
import { treeHash } from '../../scripts/support/tree-hash.js';
import { has } from './capabilities.js';

export type { ModelRequest, Script, Step } from '../../src/selftest/script.js';
export { REAL_CLIS_BIN, treeHash };

export type Workbench = Awaited<ReturnType<typeof createWorkbench>>;

export interface TestHub extends HubClient {
  call(tool: string, args?: Record<string, unknown>, options?: CallOptions): Promise<any>;
}

interface CommandOptions {
  input?: string;
  /** Added to the workbench's environment. An undefined value unsets a variable. */
  env?: Env;
  /** The repository by default. */
  cwd?: string;
}

/**
 * A throwaway home, repository and scripted model, removed when the test ends.
 * Concurrent tests pass their context, and a `beforeAll` passes a collector of its own.
 */
export async function createWorkbench(
  test: { onTestFinished(cleanUp: () => Promise<void>): void } = { onTestFinished },
  repoParent?: string,
) {
  const { close, ...stage } = await createStage(repoParent);
  const stops: (() => Promise<unknown>)[] = [];
  test.onTestFinished(async () => {
    await Promise.allSettled(stops.map((stop) => stop()));
    await close();
  });

  /** Writes a file, by default in the repository, and gives its absolute path. */
  function write(path: string, content: string | Uint8Array, mode?: number) {
    const file = resolve(stage.repo, path);
    mkdirSync(dirname(file), { recursive: true });
    writeFileSync(file, content, { mode });
    return file;
  }

  /** Resolves to `{ exitCode, stdout, stderr }` whatever the exit code. Until then it is the running process. */
  function run(command: string, args: string[], { input = '', env, cwd = stage.repo }: CommandOptions = {}) {
    const child = execa(command, args, { input, cwd, env: { ...stage.env, ...env }, extendEnv: false, reject: false });
    stops.push(() => (child.kill(), child));
    return child;
  }

  // Otherwise every result of Codex would carry a warning.
  if (!has.confinedCodex) stage.env.AGENT_CONFINE_READS = 'false';
  if (process.platform === 'win32') write(join(stage.home, '.gitconfig'), `[core]\nsymlinks = ${has.symlinks}\n`);

  const outside = join(stage.root, 'outside');
  mkdirSync(outside);
  write('a.txt', 'alpha\n');
  stage.git('add', '.');
  stage.git('commit', '--quiet', '--message', 'Add a.txt');

  return {
    ...stage,
    /** An empty directory outside the allowed root. */
    outside,
    write,
    treeHash,
    /** Rewrites the CLIs' own config files with these additions. They still point at the scripted model. */
    configure: (user: UserConfig) => configureHome(stage.home, stage.model.url, user),
    async startHub(extraEnv: Env = {}, options: HubOptions = {}): Promise<TestHub> {
      const hub = await connectHub({ ...stage.env, ...extraEnv }, { cwd: stage.repo, ...options });
      stops.push(() => hub.close());
      return hub;
    },
    /** A terminal command of the built hub. */
    cli: (args: string[], options?: CommandOptions) => run(process.execPath, [entryPath('index'), ...args], options),
    /** The plain real CLI, with no hub around it. */
    runCli: (agent: string, args: string[], options?: CommandOptions) => run(join(REAL_CLIS_BIN, agent), args, options),
  };
}
