import { mkdirSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { HubError } from '../../common/errors.js';
import { isInside, realPath } from '../../common/paths.js';
import type { AgentSettings } from '../../config/agent-settings.js';
import type { Env } from '../../config/setting.js';
import { DEFAULT_TIMEOUT_MS } from '../probe.js';
import { tempVariables } from '../temp-directory.js';
import { ISOLATION, SYSTEM_FOLDERS } from './bubblewrap.js';
import { findSandbox } from './choose.js';
import { confinedMounts, type DiskView } from './confined-mounts.js';
import { runCommand, type CommandOutcome, type CommandRequest } from './run-command.js';
import { shellLine } from './shell-line.js';
import { commandFilter } from './socket-filter.js';

export type { CommandOutcome, CommandRequest };

const FILTER_FD = 3;

export interface Confinement extends Omit<DiskView, 'replaced'> {
  sandbox: AgentSettings['sandbox'];
  cwd: string;
  /** The user's home folder. The command finds an empty one there, and another at `/tmp`. */
  home: string;
  /** All of the command's environment. */
  env: Env;
}

/**
 * Runs a command that nobody has vouched for inside bubblewrap. It throws `sandbox_unavailable` if the command could
 * not be confined, and the reason of `signal` if that aborts. Either way, none of its processes is left.
 */
export function runConfined(request: CommandRequest, confinement: Confinement): Promise<CommandOutcome> {
  return runCommand(request, async ({ tempDir }) => {
    const command = await findBubblewrap(confinement);
    const filter = commandFilter();
    if (filter) writeFileSync(join(tempDir, 'filter'), filter);
    const { replaced, variables } = makePrivateFolders(tempDir, confinement.home);
    return {
      command,
      args: [
        ...confinedMounts({ ...confinement, replaced }),
        ...ISOLATION,
        ...(filter ? ['--seccomp', String(FILTER_FD)] : []),
        '--unshare-net',
        ...['--', ...shellLine(request.command, confinement.cwd)],
      ],
      cwd: '/',
      // Bubblewrap's own environment can be read from inside, so it gets no more than the command.
      env: { ...confinement.env, ...variables },
      extraFile: filter && join(tempDir, 'filter'),
      failure: (complaint) => unavailable(`bubblewrap does not start: ${complaint}`),
    };
  });
}

/** Throws unless `runConfined` works. A container may allow bubblewrap's mounts, and still no network of its own. */
export async function tryOutBubblewrap(
  { sandbox, env }: Pick<Confinement, 'sandbox' | 'env'>,
  signal?: AbortSignal,
): Promise<void> {
  const view = { readable: [], writable: [], hidden: [], cwd: '/', home: homedir() };
  await runConfined(
    { command: ':', timeoutMs: DEFAULT_TIMEOUT_MS, signal },
    { ...view, sandbox, env: { PATH: env.PATH } },
  );
}

/** The home folder keeps its path, because version managers find their toolchains below it. */
export function makePrivateFolders(tempDir: string, home: string): { replaced: DiskView['replaced']; variables: Env } {
  const realHome = realPath(home);
  // A service's home may be missing, or be `/`.
  const isUsable = realHome !== undefined && !SYSTEM_FOLDERS.some((folder) => isInside(realHome, folder));
  const replaced = ['/tmp', ...(isUsable ? [home] : [])].map((path, index) => {
    const by = join(tempDir, `private-${index}`);
    mkdirSync(by);
    return { path, by };
  });
  return { replaced, variables: { ...tempVariables('/tmp'), HOME: isUsable ? home : '/tmp' } };
}

async function findBubblewrap({ sandbox: mode, env }: Pick<Confinement, 'sandbox' | 'env'>): Promise<string> {
  // sandbox-exec cannot give a command a loopback of its own, or end all of its processes.
  if (process.platform !== 'linux') throw unavailable('that needs bubblewrap, which runs only on Linux and in WSL 2');
  const choice = await findSandbox(mode, env);
  if (!choice.sandbox) throw unavailable(choice.reason);
  return choice.sandbox.program;
}

function unavailable(reason: string): HubError {
  return new HubError('sandbox_unavailable', `The hub cannot confine a command: ${reason}.`);
}
