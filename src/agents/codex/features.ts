import type { Cli } from '../agent.js';
import { askCliOnce } from '../cli.js';
import type { Config } from './toml.js';

/** Each of these runs something outside the sandbox, or keeps a run from ending. */
const FEATURES_OFF = [
  'hooks',
  'codex_hooks',
  'plugins',
  'apps',
  'multi_agent',
  'computer_use',
  'browser_use',
  'image_generation',
  'skill_mcp_dependency_install',
  'shell_snapshot',
  'unbounded_connection_retries',
];

export async function knownFeatures(cli: Cli): Promise<string[]> {
  return (await askCliOnce(cli, ['features', 'list'])).split('\n').flatMap((line) => line.split(/\s/, 1));
}

/** An unknown key is fatal, so only the features that this version has are named. */
export async function disabledFeatures(cli: Cli): Promise<Config> {
  const known = await knownFeatures(cli);
  return Object.fromEntries(
    FEATURES_OFF.filter((name) => known.includes(name)).map((name) => [`features.${name}`, false]),
  );
}
