import type { RunChecks } from '../agent.js';
import { askForToken } from './hidden-token.js';
import { hasVisibleSignIn, keyCommands } from './sign-in.js';
import { readLogin } from './stored-login.js';

export const checks: RunChecks = {
  async findLogin({ task, cli, launch }) {
    if (hasVisibleSignIn(cli.env) || launch.env?.COPILOT_GITHUB_TOKEN) return { inRun: true, byHand: true };
    // For a run in the sandbox, `prepare` has already asked Copilot CLI for a token.
    if (task.sandboxed) return { inRun: false, byHand: false };
    const inRun =
      readLogin(cli.env).hasUser || (await askForToken({ ...cli, env: { ...cli.env, ...launch.env } })) !== undefined;
    return { inRun, byHand: inRun };
  },

  signInCommands: ({ cli }) => Promise.resolve(keyCommands(cli.env)),
};
