// This folder confines a project's own commands, such as its checks, with `codex sandbox`. No agent runs in it.
import { HubError } from '../../../common/errors.js';
import type { Cli } from '../../agent.js';
import { askCliOnce } from '../../cli.js';
import { probeCommandSandbox, type Reach } from './probe.js';
import type { CodexSandbox } from './run.js';

/** Codex's sandbox as it works here, with what it cannot hold a command to. Throws if it does not hold what it must. */
export async function chooseCommandSandbox(cli: Cli): Promise<{ sandbox: CodexSandbox; warnings: string[] }> {
  const { platform } = process;
  // Without the proxy, the profile that allows a loopback would open the whole network.
  const knowsProxy =
    platform !== 'win32' && /^network_proxy\s+(?!removed)\S/m.test(await askCliOnce(cli, ['features', 'list']));
  const tryOut = async (hasProxy: boolean): ReturnType<typeof chooseCommandSandbox> => {
    const sandbox = { cli, hasProxy };
    const reach = await probeCommandSandbox(sandbox);
    const breach = breachIn(reach, platform);
    if (breach !== undefined) throw new HubError('sandbox_unavailable', `Codex's sandbox lets a command ${breach}.`);
    return { sandbox, warnings: sandboxWarnings(reach, platform) };
  };
  return knowsProxy ? tryOut(true).catch(() => tryOut(false)) : tryOut(false);
}

/** What a command could do although Codex's sandbox on this platform is built to stop it. */
export function breachIn(reach: Reach, platform: NodeJS.Platform): string | undefined {
  if (reach.writesOutside) return 'write outside its folder';
  if (platform === 'win32') return undefined;
  if (reach.readsOutside) return 'read outside its folder';
  if (reach.callsHostSocket) return "call the host's sockets";
  return reach.callsHostPort && platform === 'linux' ? "use the host's network" : undefined;
}

export function sandboxWarnings(reach: Reach, platform: NodeJS.Platform): string[] {
  const isWindows = platform === 'win32';
  const among = (type: 'conjunction' | 'disjunction', phrases: Record<string, boolean>): string =>
    new Intl.ListFormat('en', { type }).format(Object.keys(phrases).filter((phrase) => phrases[phrase]));
  const open = among('conjunction', {
    'read all your files (logins too)': reach.readsOutside,
    'reach the network': isWindows,
    "call the servers on this machine's loopback": reach.callsHostPort,
    'send DNS queries': platform === 'darwin' && reach.listensOnLoopback,
    "call the host's named pipes": reach.callsHostSocket,
    'use the shared temporary folders': reach.writesTemp || platform === 'darwin',
    'write wherever Everyone may': isWindows,
    'leave a detached process behind': platform !== 'linux',
  });
  const closed = among('disjunction', {
    'use the loopback': !reach.listensOnLoopback,
    [isWindows ? 'open a named pipe' : 'open a Unix socket']: !reach.listensOnSocket,
    'write in /tmp outside TMPDIR': platform === 'linux',
  });
  return [
    ...(open ? [`In Codex's sandbox, a check can ${open}.`] : []),
    ...(closed ? [`In Codex's sandbox, a check fails if it tries to ${closed}.`] : []),
  ];
}
