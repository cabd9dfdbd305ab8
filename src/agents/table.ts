import { HubError } from '../common/errors.js';
import { readDeclarations } from '../config/declared-agents.js';
import { text } from '../config/setting-parsers.js';
import { readSetting, type Env, type Setting } from '../config/setting.js';
import { declaredAgent } from './acp/agent.js';
import { binSetting, type Agent } from './agent.js';
import { nativeCodex } from './codex/native.js';
import { copilot } from './copilot/agent.js';
import { gemini } from './gemini/agent.js';

export const BUILT_IN_AGENTS: readonly Agent[] = [
  {
    name: 'codex',
    title: 'Codex',
    install: 'npm install -g @openai/codex@latest',
    login: 'codex login',
    apiKeys: ['CODEX_API_KEY', 'OPENAI_API_KEY'],
    folderVariables: ['CODEX_HOME'],
    nativeBinary: nativeCodex,
    load: () => import('./codex/driver.js'),
  },
  {
    name: 'opencode',
    title: 'OpenCode',
    install: 'npm install -g opencode-ai@latest',
    login: 'opencode auth login',
    apiKeys: ['OPENAI_API_KEY', 'ANTHROPIC_API_KEY'],
    reportsCost: true,
    programs: [
      {
        name: 'rg',
        without: 'it must download one before it can search, which fails offline',
        fix: 'Install ripgrep (apt install ripgrep, or brew install ripgrep).',
      },
    ],
    homeFolders: ['.opencode/bin'],
    folderVariables: ['XDG_DATA_HOME', 'XDG_CONFIG_HOME', 'XDG_STATE_HOME', 'XDG_CACHE_HOME', 'OPENCODE_CONFIG_DIR'],
    heldVariables: {
      set: [
        'XDG_CONFIG_HOME',
        'OPENCODE_CONFIG_CONTENT',
        'OPENCODE_TEST_HOME',
        'OPENCODE_TEST_MANAGED_CONFIG_DIR',
        'OPENCODE_DISABLE_PROJECT_CONFIG',
        'OPENCODE_AUTH_CONTENT',
      ],
      unset: ['OPENCODE_CONFIG', 'OPENCODE_CONFIG_DIR', 'OPENCODE_PERMISSION', 'OPENCODE_AUTO_SHARE', 'OPENCODE_PURE'],
    },
    load: () => import('./opencode/driver.js'),
  },
  {
    name: 'claude',
    title: 'Claude Code',
    install: 'npm install -g @anthropic-ai/claude-code@latest',
    login: 'claude auth login',
    apiKeys: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'],
    reportsCost: true,
    homeFolders: ['.claude/local'],
    folderVariables: ['CLAUDE_CONFIG_DIR', 'CLAUDE_SECURESTORAGE_CONFIG_DIR', 'ANTHROPIC_CONFIG_DIR'],
    heldVariables: { set: ['CLAUDE_CODE_DISABLE_ATTACHMENTS'] },
    load: () => import('./claude/driver.js'),
  },
  gemini,
  copilot,
];

export const AGENT_NAMES: string[] = BUILT_IN_AGENTS.map(({ name }) => name);

/** The agents that one hub knows. */
export class AgentTable {
  readonly all: readonly Agent[];

  constructor(agents: readonly Agent[]) {
    this.all = agents;
  }

  get names(): string[] {
    return this.all.map(({ name }) => name);
  }

  find(name: string): Agent | undefined {
    return this.all.find((agent) => agent.name === name.trim().toLowerCase());
  }

  require(name: string): Agent {
    const agent = this.find(name);
    if (agent) return agent;
    throw new HubError('invalid_argument', `There is no agent "${name}".`, `Use one of ${this.names.join(', ')}.`);
  }
}

export function programSetting(agent: Agent): Setting<string | undefined> {
  return {
    name: binSetting(agent),
    parse: text,
    default: undefined,
    defaultText: 'found on PATH or in the usual install folders',
    help: `The absolute path of ${agent.title}'s program.`,
  };
}

/** The built-in agents, each with the program that the settings name for it, and then those that the user declared. */
export function buildAgentTable(env: Env): AgentTable {
  return new AgentTable([
    ...BUILT_IN_AGENTS.map((agent) => ({ ...agent, program: readSetting(programSetting(agent), env).value })),
    ...readDeclarations(env).declarations.map(declaredAgent),
  ]);
}
