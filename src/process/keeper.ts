// Node can start a Windows program in two ways, and neither suits a CLI. An attached one is ended together with the hub,
// in the middle of saving a login. A detached one has no console, so each of its commands opens a window. So a
// detached Node process, the keeper, starts the CLI attached and with a hidden console, and stays until it ends.
import { parse } from 'node:path';
import { DURATIONS } from '../common/durations.js';
import { systemProgram } from './platform/powershell.js';
import { lifetimeFile, TOUCH_MS } from './root-lifetime.js';
import type { CommandLine } from './start-cli.js';

/** The keeper's exit code when the CLI could not be started. Its stderr then says why. */
export const CANNOT_START = 247;

/**
 * It is text, so that it still works after an upgrade has replaced the hub's files. Once the hub is gone and the grace
 * is over, it ends the CLI's tree, which the watchdog cannot do when PowerShell fails. Its own exit ends the CLI too.
 */
const KEEPER = `const { spawn, spawnSync } = require('node:child_process');
const { utimesSync, writeFileSync } = require('node:fs');
const [options, command, ...args] = process.argv.slice(1);
const { cwd, file, owner, taskkill } = JSON.parse(options);
const attempt = (step) => { try { step(); } catch (error) { return error.code; } };
const fail = (error) => { console.error(error.message); process.exit(${CANNOT_START}); };
process.on('uncaughtException', fail);
const from = Date.now();
const cli = spawn(command, args, { cwd, stdio: 'inherit', windowsHide: true });
if (cli.pid) attempt(() => writeFileSync(file, JSON.stringify({ version: 1, pid: cli.pid, from, owner })));
const touch = () => attempt(() => utimesSync(file, new Date(), new Date()));
cli.on('exit', (code) => { touch(); process.exit(code ?? 1); });
let orphanedAt;
setInterval(() => {
  touch();
  if (attempt(() => process.kill(owner, 0)) === 'ESRCH') orphanedAt ??= performance.now();
  if (orphanedAt === undefined || performance.now() - orphanedAt < ${DURATIONS.orphanGrace}) return;
  spawnSync(taskkill, ['/T', '/F', '/PID', String(cli.pid)], { stdio: 'ignore', windowsHide: true, timeout: 1500 });
  cli.kill('SIGKILL');
}, ${TOUCH_MS});`;

/** The command line that runs `cli` under a keeper. With a `marker`, other processes can find the CLI by it. */
export function underKeeper({ command, args, cwd, env }: CommandLine, marker?: string): CommandLine {
  const file = marker === undefined ? undefined : lifetimeFile(marker);
  const options = JSON.stringify({ cwd, file, owner: process.pid, taskkill: systemProgram('taskkill.exe') });
  // Outside the project, from which Node must load nothing.
  const root = parse(process.execPath).root;
  return { command: process.execPath, args: ['-e', KEEPER, '--', options, command, ...args], cwd: root, env };
}
