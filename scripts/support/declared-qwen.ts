import { join } from 'node:path';
import { writePrivateFile } from '../../src/common/files.js';
import type { JsonObject } from '../../src/common/json.js';
import type { Stage } from './stage.js';

const QUIET_QWEN = {
  general: { enableAutoUpdate: false },
  privacy: { usageStatisticsEnabled: false },
};

/** The manual's entry for Qwen Code. */
export const QWEN_ENTRY = `[agents.qwen]
command = ["qwen", "--acp"]
state = ["~/.qwen"]
protect = ["~/.qwen/settings.json", "~/.qwen/.env", "~/.qwen/QWEN.md", "~/.qwen/extensions/"]
hide = [".qwen", ".env", ".mcp.json"]
env = { QWEN_CODE_NO_RELAUNCH = "true" }
`;

/**
 * Declares the real Qwen Code as `qwen` for every hub that the stage starts from now on, with the scripted model as its
 * model. `settings` are added to Qwen's own, and `entry` is the text of the hub's config file.
 */
export function declareQwen(
  { home, root, env, model }: Pick<Stage, 'home' | 'root' | 'env' | 'model'>,
  { settings = {}, entry = QWEN_ENTRY }: { settings?: JsonObject; entry?: string } = {},
): void {
  const signIn = { security: { auth: { selectedType: 'openai' } } };
  const variables = `OPENAI_BASE_URL=${model.url}/qwen/v1\nOPENAI_API_KEY=scripted\nOPENAI_MODEL=qwen-mock\n`;
  writePrivateFile(join(home, '.qwen', 'settings.json'), JSON.stringify({ ...QUIET_QWEN, ...signIn, ...settings }));
  writePrivateFile(join(home, '.qwen', '.env'), variables);
  env.AGENT_CONFIG = join(root, 'declared.toml');
  writePrivateFile(env.AGENT_CONFIG, entry);
}
