/** What would have Copilot CLI trust the repository, write a file or run a program, outside its rules for tools. */
export const UNSET_VARIABLES = [
  'COPILOT_ALLOW_ALL',
  'COPILOT_OTEL_FILE_EXPORTER_PATH',
  'GITHUB_COPILOT_PROMPT_MODE_EXTENSIONS',
  'GITHUB_COPILOT_PROMPT_MODE_REPO_HOOKS',
  'GITHUB_COPILOT_PROMPT_MODE_WORKSPACE_MCP',
  'RIPGREP_CONFIG_PATH',
];
