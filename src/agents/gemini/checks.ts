import type { RunChecks } from '../agent.js';
import { askCli } from '../cli.js';
import { readGeminiSettings } from './settings.js';
import { savedVariables } from './sign-in.js';
import { authType, GOOGLE_LOGIN, LOGIN_VARIABLE } from './stored-login.js';

/** Gemini CLI has no command that shows its login. This command fails without a key or a project, and asks no model. */
const LOGIN_CHECK_ARGS = ['--list-extensions'];
/** With these ways to sign in, the `LOGIN_CHECK_ARGS` command would ask Google for a token. */
const TYPES_THAT_ASK_GOOGLE = [GOOGLE_LOGIN, 'compute-default-credentials', 'cloud-shell'];

export const checks: RunChecks = {
  async findLogin({ task, cli, launch, askInRun }) {
    const settings = readGeminiSettings(task, cli.env);
    const env = { ...cli.env, ...savedVariables(cli.env, settings) };
    const type = authType(settings, env);
    const onGoogleMachine = env.CLOUD_SHELL === 'true' || env.GEMINI_CLI_USE_COMPUTE_ADC === 'true';
    if (type === undefined ? onGoogleMachine : TYPES_THAT_ASK_GOOGLE.includes(type)) {
      const given = launch.env?.[LOGIN_VARIABLE] ?? env.GOOGLE_APPLICATION_CREDENTIALS ?? env.GOOGLE_CLOUD_ACCESS_TOKEN;
      return { inRun: type !== GOOGLE_LOGIN || Boolean(given), byHand: false };
    }
    if ((await askInRun(LOGIN_CHECK_ARGS)).exitCode === 0) return { inRun: true, byHand: true };
    const byHand = type !== undefined && (await askCli(cli, LOGIN_CHECK_ARGS)).exitCode === 0;
    return { inRun: false, byHand };
  },

  signInCommands: () => Promise.resolve([]),
};
