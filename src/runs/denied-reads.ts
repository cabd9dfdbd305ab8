import { randomUUID } from 'node:crypto';
import type { Task } from '../agents/agent.js';
import { openCli } from '../agents/open-cli.js';
import type { Hub } from '../hub/hub.js';
import { withTempDirectory } from '../process/temp-directory.js';

/** Makes the test for an absolute path that the settings of any of `agents` forbid it to read in `cwd`. */
export async function deniedReadTest(
  hub: Hub,
  agents: readonly string[],
  cwd: string,
  signal: AbortSignal,
): Promise<(path: string) => boolean> {
  const testOf = (name: string): Promise<(path: string) => boolean> =>
    withTempDirectory(async (tempDir) => {
      const agent = hub.agents.require(name);
      const limits = {
        write: false,
        confineReads: true,
        insistsOnConfinedReads: false,
        allowNetwork: false,
        sandboxed: false,
      };
      const paths = { cwd, roots: [cwd], protectedPaths: [], tempDir, scratchDir: tempDir };
      const task: Task = { runId: randomUUID(), prompt: '', passEnv: [], extraReads: [], ...limits, ...paths };
      return (await agent.load()).driver.deniedReadTest(task, openCli(agent, hub, signal));
    });
  // An agent whose settings cannot be read is refused for the same reason when it is to run, and so sees nothing.
  const tests = await Promise.all([...new Set(agents)].map((name) => testOf(name).catch(() => undefined)));
  return (path) => tests.some((isDenied) => isDenied?.(path));
}
