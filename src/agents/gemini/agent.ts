import type { Agent } from '../agent.js';
import { UNSET_VARIABLES } from './unset-variables.js';

export const gemini: Agent = {
  name: 'gemini',
  title: 'Gemini CLI',
  install: 'npm install -g @google/gemini-cli@latest',
  login: 'gemini',
  // Its settings select the way to sign in, so a key never takes the place of a Google login.
  apiKeys: [],
  folderVariables: ['GEMINI_CLI_HOME'],
  homeVariable: 'GEMINI_CLI_HOME',
  heldVariables: { set: ['GEMINI_CLI_HOME', 'GEMINI_RESTRICTED_MODE', 'GEMINI_SANDBOX'], unset: UNSET_VARIABLES },
  load: () => import('./driver.js'),
};
