import { randomBytes } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { HubError } from '../../../common/errors.js';
import { pathFolders, pathVariable } from '../../../process/find-program.js';
import type { Confinement } from '../../../process/sandbox/confined-command.js';
import { makeOwnFolders, platformVariables } from '../../../process/sandbox/own-folders.js';
import { runCommand, type CommandOutcome, type CommandRequest } from '../../../process/sandbox/run-command.js';
import { shellLine } from '../../../process/sandbox/shell-line.js';
import { tempVariables } from '../../../process/temp-directory.js';
import type { Cli } from '../../agent.js';
import { cliBinaries, codexPrograms, traceOf } from '../../programs-behind.js';
import { configArguments } from '../toml.js';
import { commandFilesystem } from './filesystem-rules.js';

export interface CodexSandbox {
  cli: Cli;
  /** Codex lets a command listen on loopback only behind its proxy, which is given no host to let through. */
  hasProxy: boolean;
}

/** Runs a command under `codex sandbox`, which needs no login. No config of the user's or the project's is loaded. */
export function runInCodexSandbox(
  { cli, hasProxy }: CodexSandbox,
  request: CommandRequest,
  confinement: Omit<Confinement, 'sandbox'>,
): Promise<CommandOutcome> {
  return runCommand(request, ({ tempDir, marker }) => {
    const makeFolder = (name: string): string => {
      mkdirSync(join(tempDir, name));
      return join(tempDir, name);
    };
    const [codexHome, codexTemp, empty, own] = [
      makeFolder('codex'),
      makeFolder('t'),
      makeFolder('cwd'),
      makeFolder('own'),
    ];
    const env = { ...confinement.env, ...makeOwnFolders(own, confinement), ...marker };
    const filesystem = commandFilesystem({
      ...confinement,
      readable: [...confinement.readable, ...codexPrograms(cli.executable, cli.env), empty],
      writable: [...confinement.writable, own],
    });
    // A fresh name keeps a profile in the system's config from being merged into this one.
    const name = `hub_${randomBytes(6).toString('hex')}`;
    const network = hasProxy
      ? { enabled: true, allow_local_binding: true }
      : { enabled: false, allow_local_binding: false };
    const config = configArguments({
      [`permissions.${name}`]: { filesystem, network },
      ...(hasProxy && { 'features.network_proxy': true }),
      ...(process.platform === 'win32' && { 'windows.sandbox': 'unelevated' }),
    });
    const [command, ...script] = programOf(cli);
    const line = shellLine(request.command, confinement.cwd, env);
    return {
      command,
      args: [...script, 'sandbox', '-P', name, '-C', empty, ...config, '--', ...line],
      cwd: empty,
      // The command can read these too. Codex looks for bubblewrap on its PATH, so that is not the command's.
      env: {
        ...platformVariables(cli.env),
        [pathVariable(cli.env)]: pathFolders(cli.env).join(delimiter),
        ...tempVariables(codexTemp),
        HOME: codexHome,
        CODEX_HOME: codexHome,
      },
      failure: (complaint) => new HubError('sandbox_unavailable', `Codex's sandbox does not start: ${complaint}`),
    };
  });
}

/** A wrapper is passed by, since it could set a key or the user's own CODEX_HOME. */
function programOf(cli: Cli): [command: string, ...args: string[]] {
  const { executable, env } = cli;
  if (!traceOf(executable, env).isWrapper) return [executable.command, ...executable.args];
  const [binary, ...others] = cliBinaries(cli);
  if (binary !== undefined && others.length === 0) return [binary];
  const message = `${executable.path} is a wrapper, and the hub cannot tell which Codex it starts.`;
  throw new HubError('sandbox_unavailable', message, 'Set AGENT_CODEX_BIN to the program itself.');
}
