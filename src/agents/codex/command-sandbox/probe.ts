import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, writeFileSync } from 'node:fs';
import { createServer, type AddressInfo } from 'node:net';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { HubError } from '../../../common/errors.js';
import { makePrivateDirectory, readJson } from '../../../common/files.js';
import { asObject } from '../../../common/json.js';
import { removePath } from '../../../process/cleanup.js';
import { DEFAULT_TIMEOUT_MS } from '../../../process/probe.js';
import { withTempDirectory } from '../../../process/temp-directory.js';
import { watchOver } from '../../../process/watchdog.js';
import { runInCodexSandbox, type CodexSandbox } from './run.js';

/** What a command in Codex's sandbox could do. Each file and server that it tried is the probe's own. */
export interface Reach {
  writesOutside: boolean;
  readsOutside: boolean;
  /** The system's temporary folder, beyond the part that is its own. */
  writesTemp: boolean;
  callsHostPort: boolean;
  callsHostSocket: boolean;
  listensOnLoopback: boolean;
  listensOnSocket: boolean;
}

const ATTEMPTS = `const fs = require('node:fs');
const net = require('node:net');
const { outside, temp, port, hostSocket, ownSocket } = require('./targets.json');
const works = (step) => { try { step(); return true; } catch { return false; } };
const reaches = (emitter, event) =>
  new Promise((answer) => emitter.on(event, () => answer(true)).on('error', () => answer(false)));
(async () => {
  for (const folder of [outside, temp]) works(() => fs.writeFileSync(folder + '/written', ''));
  fs.writeFileSync('reach.json', JSON.stringify({
    readsOutside: works(() => fs.readFileSync(outside + '/private')),
    callsHostPort: await reaches(net.connect(port, '127.0.0.1'), 'connect'),
    callsHostSocket: await reaches(net.connect(hostSocket), 'connect'),
    listensOnLoopback: await reaches(net.createServer().listen(0, '127.0.0.1'), 'listening'),
    listensOnSocket: await reaches(net.createServer().listen(ownSocket), 'listening'),
  }));
  process.exit();
})();`;

/** Tries the sandbox out, because Codex says nothing where it does not hold. Throws if no command runs in it. */
export async function probeCommandSandbox(sandbox: CodexSandbox): Promise<Reach> {
  // In the state folder, as the copies are.
  const outside = join(sandbox.cli.stateDir, 'probes', randomBytes(8).toString('hex'));
  const watch = watchOver({ paths: [outside] });
  try {
    return await withTempDirectory((temp) => attempt(sandbox, outside, temp));
  } finally {
    removePath(outside);
    watch.release();
  }
}

async function attempt(sandbox: CodexSandbox, outside: string, temp: string): Promise<Reach> {
  const [inside, shown] = [join(outside, 'inside'), join(temp, 's')];
  [inside, shown].forEach(makePrivateDirectory);
  const isWindows = process.platform === 'win32';
  const pipeName = (name: string): string => `\\\\.\\pipe\\${basename(temp)}-${name}`;
  const [hostSocket, ownSocket] = isWindows ? [pipeName('host'), pipeName('own')] : [join(shown, 's'), 'socket'];
  const [onPort, onSocket] = [createServer(), createServer()];
  try {
    for (const server of [onPort, onSocket]) server.on('connection', (socket) => socket.destroy());
    await Promise.all([
      once(onPort.listen(0, '127.0.0.1'), 'listening'),
      once(onSocket.listen(hostSocket), 'listening'),
    ]);
    const { port } = onPort.address() as AddressInfo;
    writeFileSync(join(outside, 'private'), '');
    writeFileSync(join(inside, 'targets.json'), JSON.stringify({ outside, temp, port, hostSocket, ownSocket }));
    writeFileSync(join(inside, 'attempts.cjs'), ATTEMPTS);

    const command = `"${isWindows ? '%NODE%' : '$NODE'}" attempts.cjs`;
    const view = { readable: [process.execPath, shown], writable: [inside], hidden: [sandbox.cli.stateDir] };
    const { exitCode, output } = await runInCodexSandbox(
      sandbox,
      { command, timeoutMs: DEFAULT_TIMEOUT_MS, maxOutputBytes: 1000, signal: sandbox.cli.signal },
      { ...view, cwd: inside, home: homedir(), env: { NODE: process.execPath } },
    );
    if (exitCode !== 0)
      throw new HubError('sandbox_unavailable', `Codex's sandbox runs no command: ${output.trim() || 'it hangs'}`);
    const seen = asObject(readJson(join(inside, 'reach.json')));
    return {
      writesOutside: existsSync(join(outside, 'written')),
      readsOutside: seen.readsOutside !== false,
      writesTemp: existsSync(join(temp, 'written')),
      callsHostPort: seen.callsHostPort !== false,
      callsHostSocket: seen.callsHostSocket !== false,
      listensOnLoopback: seen.listensOnLoopback === true,
      listensOnSocket: seen.listensOnSocket === true,
    };
  } finally {
    for (const server of [onPort, onSocket]) server.close();
  }
}
