/** What a CLI takes from its surroundings, for `doctor` to check. */
export interface Needs {
  /** Variables by which it can sign in, and be billed per token. */
  apiKeys: string[];
  /** Programs that it looks for on PATH. */
  programs?: { name: string; without: string; fix: string }[];
}

export const NEEDS: Record<string, Needs> = {
  codex: { apiKeys: ['CODEX_API_KEY', 'OPENAI_API_KEY'] },
  opencode: {
    apiKeys: ['OPENAI_API_KEY', 'ANTHROPIC_API_KEY'],
    programs: [
      {
        name: 'rg',
        without: 'it must download one before it can search, which fails offline',
        fix: 'Install ripgrep (apt install ripgrep, or brew install ripgrep).',
      },
    ],
  },
  claude: { apiKeys: ['ANTHROPIC_API_KEY', 'ANTHROPIC_AUTH_TOKEN'] },
};
