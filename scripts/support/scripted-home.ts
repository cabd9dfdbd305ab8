import { join } from 'node:path';
import { writePrivateFile } from '../../src/common/files.js';
import { asObject, type JsonObject } from '../../src/common/json.js';
import { configureCopilot, OFFLINE_COPILOT } from './copilot-home.js';
import { configureGemini } from './gemini-home.js';

/** What a user might have in each CLI's own config, added to the part that points it at the scripted model. */
export interface UserConfig {
  /** TOML: further top-level keys, then tables. */
  codex?: string;
  opencode?: JsonObject;
  claude?: JsonObject;
  gemini?: JsonObject;
  copilot?: JsonObject;
}

/** The switches against update checks, downloads and telemetry that exist only as variables. */
export const OFFLINE_ENV = {
  OPENCODE_DISABLE_MODELS_FETCH: '1',
  OPENCODE_DISABLE_AUTOUPDATE: '1',
  OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
  // OpenCode otherwise installs its plugin package at every start.
  npm_config_offline: 'true',
  CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
  DISABLE_AUTOUPDATER: '1',
  // Google's library for signing in otherwise looks for the metadata server of a cloud machine.
  METADATA_SERVER_DETECTION: 'none',
  ...OFFLINE_COPILOT,
};

/** Makes the scripted model at `url` the only model of every CLI that runs with this home. */
export function configureHome(home: string, url: string, user: UserConfig = {}): void {
  configureGemini(home, url, user.gemini);
  configureCopilot(home, url, user.copilot);
  const opencode = { ...opencodeConfig(url), ...user.opencode };
  const env = { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: 'scripted', ...asObject(user.claude?.env) };
  writePrivateFile(join(home, '.codex', 'config.toml'), codexConfig(url) + (user.codex ?? ''));
  writePrivateFile(join(home, '.config', 'opencode', 'opencode.json'), JSON.stringify(opencode, null, 2));
  writePrivateFile(join(home, '.claude', 'settings.json'), JSON.stringify({ ...user.claude, env }, null, 2));
}

function codexConfig(url: string): string {
  return `model = "gpt-5.5"
model_provider = "mock"
analytics.enabled = false
check_for_update_on_startup = false
features.plugins = false
model_providers.mock.name = "mock"
model_providers.mock.base_url = "${url}/v1"
model_providers.mock.wire_api = "responses"
model_providers.mock.request_max_retries = 0
model_providers.mock.stream_max_retries = 0
`;
}

function opencodeConfig(url: string): JsonObject {
  const model = { tool_call: true, limit: { context: 1_000_000, output: 32_000 }, cost: { input: 1, output: 2 } };
  return {
    // OpenCode rewrites a config file that lacks this.
    $schema: 'https://opencode.ai/config.json',
    model: 'mock/model',
    small_model: 'mock/model',
    enabled_providers: ['mock'],
    autoupdate: false,
    share: 'disabled',
    provider: {
      mock: {
        npm: '@ai-sdk/openai-compatible',
        options: { baseURL: `${url}/v1`, apiKey: 'scripted' },
        // A "gpt-5" name makes OpenCode offer apply_patch in place of edit and write.
        models: { model, 'gpt-5-mock': model },
      },
    },
  };
}
