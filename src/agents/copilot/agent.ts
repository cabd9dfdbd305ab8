import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ancestors, realPath } from '../../common/paths.js';
import type { Agent } from '../agent.js';
import { UNSET_VARIABLES } from './unset-variables.js';

export const copilot: Agent = {
  name: 'copilot',
  title: 'Copilot CLI',
  install: 'npm install -g @github/copilot@latest',
  login: 'copilot login',
  // A GitHub token is billed to the same plan as a login, and a provider's key counts only with that provider's address.
  apiKeys: [],
  folderVariables: ['COPILOT_HOME', 'COPILOT_CACHE_HOME', 'COPILOT_PKG_CACHE_HOME', 'COPILOT_PROVIDERS_CONFIG'],
  heldVariables: { set: ['COPILOT_HOME'], unset: UNSET_VARIABLES },
  nativeBinary,
  load: () => import('./driver.js'),
};

/** The binary that `@github/copilot/npm-loader.js` would start. Undefined if the builds for glibc and musl are both there. */
function nativeBinary(launcher: string): string | undefined {
  if (!/[\\/]@github[\\/]copilot[\\/]npm-loader\.js$/.test(launcher)) return undefined;
  const { platform, arch } = process;
  const binary = platform === 'win32' ? 'copilot.exe' : 'copilot';
  const [found, other] = [platform, `${platform}musl`].flatMap(
    (system) =>
      ancestors(dirname(launcher))
        .map((folder) => join(folder, 'node_modules/@github', `copilot-${system}-${arch}`, binary))
        .find((candidate) => existsSync(candidate)) ?? [],
  );
  return found !== undefined && other === undefined ? realPath(found) : undefined;
}
