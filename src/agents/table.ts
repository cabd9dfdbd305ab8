import { HubError } from '../common/errors.js';
import type { Agent } from './agent.js';
import { nativeCodex } from './codex/native.js';

export const AGENTS: readonly Agent[] = [
  {
    name: 'codex',
    title: 'Codex',
    install: 'npm install -g @openai/codex@latest',
    login: 'codex login',
    apiKeys: ['CODEX_API_KEY', 'OPENAI_API_KEY'],
    nativeBinary: nativeCodex,
    load: () => import('./codex/driver.js'),
  },
  {
    name: 'opencode',
    title: 'OpenCode',
    install: 'npm install -g opencode-ai@latest',
    login: 'opencode auth login',
    apiKeys: ['OPENAI_API_KEY', 'ANTHROPIC_API_KEY'],
    programs: [
      {
        name: 'rg',
        without: 'it must download one before it can search, which fails offline',
        fix: 'Install ripgrep (apt install ripgrep, or brew install ripgrep).',
      },
    ],
    homeFolders: ['.opencode/bin'],
    load: () => import('./opencode/driver.js'),
  },
  {
    name: 'claude',
    title: 'Claude Code',
    install: 'npm install -g @anthropic-ai/claude-code@latest',
    login: 'claude auth login',
    apiKeys: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'],
    homeFolders: ['.claude/local'],
    load: () => import('./claude.js'),
  },
];

export const AGENT_NAMES: string[] = AGENTS.map(({ name }) => name);

/** Who compares and reviews unless the caller says otherwise. */
export const DEFAULT_MEMBERS: string[] = ['codex', 'opencode'];

export function findAgent(name: string): Agent | undefined {
  return AGENTS.find((agent) => agent.name === name.trim().toLowerCase());
}

export function requireAgent(name: string): Agent {
  const agent = findAgent(name);
  if (agent) return agent;
  throw new HubError('invalid_argument', `There is no agent "${name}".`, `Use one of ${AGENT_NAMES.join(', ')}.`);
}
