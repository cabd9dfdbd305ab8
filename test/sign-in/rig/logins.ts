import { QUIET_GEMINI } from '../../../scripts/support/gemini-home.js';
import { ACCOUNT, CLAUDE_SCOPES, type Tokens } from './token-server.js';

/** The CLIs that refresh the user's own login file. Gemini CLI works on a copy, and has tests of its own. */
export const AGENTS = ['codex', 'opencode', 'claude'] as const;
export type AgentName = (typeof AGENTS)[number];
export type Subscriber = AgentName | 'gemini';

interface Subscription {
  /** Below the home folder. */
  loginFile: string;
  login(tokens: Tokens): object;
  refreshTokenIn(login: any): string | undefined;
  configFile: string;
  /** Leaves the CLI with its subscription, and no other way to a model. */
  config: string;
  /** One turn of the plain CLI, with the prompt on stdin. */
  plainTurn: string[];
}

/** How each real CLI stores a subscription login. */
export const SUBSCRIPTIONS: Record<Subscriber, Subscription> = {
  codex: {
    loginFile: '.codex/auth.json',
    login: ({ access, refresh }) => ({
      auth_mode: 'chatgpt',
      tokens: { id_token: access, access_token: access, refresh_token: refresh, account_id: ACCOUNT },
      last_refresh: new Date().toISOString(),
    }),
    refreshTokenIn: (login) => login?.tokens?.refresh_token,
    configFile: '.codex/config.toml',
    // Node 20 cannot read the zstd in which Codex would send its requests.
    config: `model = "gpt-5.5"
analytics.enabled = false
check_for_update_on_startup = false
features.plugins = false
features.enable_request_compression = false
`,
    plainTurn: ['exec', '-'],
  },
  opencode: {
    loginFile: '.local/share/opencode/auth.json',
    login: ({ access, refresh, expiresAt }) => ({
      openai: { type: 'oauth', access, refresh, expires: expiresAt, accountId: ACCOUNT },
    }),
    refreshTokenIn: (login) => login?.openai?.refresh,
    configFile: '.config/opencode/opencode.json',
    config: JSON.stringify({
      $schema: 'https://opencode.ai/config.json',
      model: 'openai/gpt-5.5',
      autoupdate: false,
      share: 'disabled',
    }),
    plainTurn: ['run', '--title', 'plain'],
  },
  claude: {
    loginFile: '.claude/.credentials.json',
    login: ({ access, refresh, expiresAt }) => ({
      claudeAiOauth: { accessToken: access, refreshToken: refresh, expiresAt, scopes: CLAUDE_SCOPES },
    }),
    refreshTokenIn: (login) => login?.claudeAiOauth?.refreshToken,
    configFile: '.claude/settings.json',
    config: '{}',
    plainTurn: ['-p'],
  },
  gemini: {
    loginFile: '.gemini/oauth_creds.json',
    login: ({ access, refresh, expiresAt }) => ({
      access_token: access,
      refresh_token: refresh,
      token_type: 'Bearer',
      expiry_date: expiresAt,
    }),
    refreshTokenIn: (login) => login?.refresh_token,
    configFile: '.gemini/settings.json',
    config: JSON.stringify({ ...QUIET_GEMINI, security: { auth: { selectedType: 'oauth-personal' } } }),
    plainTurn: ['--skip-trust'],
  },
};
