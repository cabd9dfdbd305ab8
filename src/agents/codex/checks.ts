import { asArray, asObject, asString } from '../../common/json.js';
import type { RunChecks } from '../agent.js';
import { askCli } from '../cli.js';
import { providerOf } from './access.js';
import { sandboxTrialArguments } from './sandbox-trial-arguments.js';
import { askSettings } from './settings.js';

export const checks: RunChecks = {
  async findLogin({ task, cli, launch, askInRun }) {
    const { env_key: key, auth } = providerOf((await askSettings(task, cli)).config);
    const hasKey = auth != null || Boolean({ ...cli.env, ...launch.env }[asString(key) ?? 'CODEX_API_KEY']);
    const inRun = hasKey || (await askInRun(['login', 'status'])).exitCode === 0;
    return { inRun, byHand: inRun || (await askCli(cli, ['login', 'status'])).exitCode === 0 };
  },

  async signInCommands({ task, cli }) {
    const { command, args } = asObject(providerOf((await askSettings(task, cli)).config).auth);
    const words = [command, ...asArray(args)].flatMap((word) => asString(word) ?? []);
    return typeof command === 'string' ? [{ setting: 'auth.command', command: words }] : [];
  },

  printFile({ launch: { args }, askInRun }, file) {
    const command = process.platform === 'win32' ? ['cmd', '/c', 'type', file] : ['/bin/sh', '-c', 'cat "$0"', file];
    return askInRun(sandboxTrialArguments(args, command));
  },
};
