import { join } from 'node:path';
import { asString } from '../../common/json.js';
import type { Rehearsal, RunChecks, SignInCommand } from '../agent.js';
import { askCli } from '../cli.js';
import { readConfig } from '../project.js';
import { awsCredentialProcess } from '../sign-in/clouds.js';
import { addedVariables, configFolder, signInLayers } from './access.js';
import { withoutRefresh } from './without-refresh.js';

/** The other sign-in commands open a browser. */
const SILENT_COMMANDS = ['apiKeyHelper', 'awsCredentialExport'];

export const checks: RunChecks = {
  findLogin: (rehearsal) =>
    withoutRefresh(rehearsal.cli, async () => {
      const inRun = (await rehearsal.askInRun([...settingsArguments(rehearsal), 'auth', 'status'])).exitCode === 0;
      return { inRun, byHand: inRun || (await askCli(rehearsal.cli, ['auth', 'status'])).exitCode === 0 };
    }),

  signInCommands({ cli }) {
    const layers = signInLayers(cli, readConfig(join(configFolder(cli), 'settings.json')));
    const env = addedVariables(layers);
    const whole = { ...cli.env, ...env };
    const usesBedrock = /^(?:1|true)$/i.test(whole.CLAUDE_CODE_USE_BEDROCK ?? '');
    const commands = {
      ...Object.fromEntries(
        SILENT_COMMANDS.map((name) => [name, layers.flatMap((layer) => asString(layer[name]) ?? []).at(-1)]),
      ),
      credential_process: usesBedrock ? awsCredentialProcess(whole) : undefined,
    };
    return Promise.resolve(
      Object.entries(commands).flatMap(([setting, command]): SignInCommand[] =>
        command ? [{ setting, command, env }] : [],
      ),
    );
  },
};

function settingsArguments({ launch: { args } }: Rehearsal): string[] {
  return ['--setting-sources', '--settings'].flatMap((flag) => args.slice(args.indexOf(flag), args.indexOf(flag) + 2));
}
