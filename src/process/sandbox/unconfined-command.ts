import { parse } from 'node:path';
import { HubError } from '../../common/errors.js';
import type { Env } from '../../config/setting.js';
import type { Confinement } from './confined-command.js';
import { makeOwnFolders, platformVariables } from './own-folders.js';
import { runCommand, type CommandOutcome, type CommandRequest } from './run-command.js';
import { shellLine } from './shell-line.js';

/** Runs a command with no sandbox. It gets the variables of a confined one, and folders of its own, but nothing holds it to them. */
export function runUnconfined(request: CommandRequest, confinement: Confinement, hubEnv: Env): Promise<CommandOutcome> {
  return runCommand(request, ({ tempDir }) => {
    const [command = '', ...args] = shellLine(request.command, confinement.cwd);
    return {
      command,
      args,
      cwd: parse(process.execPath).root,
      env: { ...platformVariables(hubEnv), ...confinement.env, ...makeOwnFolders(tempDir, confinement) },
      failure: (complaint) => new HubError('spawn_failed', `The command's shell does not start: ${complaint}`),
    };
  });
}
