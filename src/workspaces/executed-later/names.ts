/** Files that a program outside every sandbox runs or obeys, without the user choosing to run the project's code. */
const PATTERNS = [
  // Git, and the managers of its hooks.
  /\.git(?:\/.*)?|\.gitconfig|\.lfsconfig|\.(?:husky|githooks|lefthook)\/.*/,
  /\.pre-commit-config\.ya?ml|\.?lefthook(?:-local)?\.(?:ya?ml|toml|jsonc?)|\.(?:husky|lintstaged)rc(?:\.\w+)?/,
  // Hosts, agents and the hub.
  /\.mcp\.json|\.claude\.json|opencode\.jsonc?|\.agent-hub\.toml|\.claude-plugin\/.*/,
  /\.claude\/(?:settings[^/]*\.json|(?:hooks|commands|agents|skills|plugins)\/.*)/,
  /\.(?:codex|agents|opencode|gemini|qwen|copilot|cursor|windsurf|kiro|roo|continue)\/.*/,
  /\.config\/(?:git|opencode|local-agent-hub)\/.*/,
  // Editors, shells, package managers and CI.
  /\.vscode\/(?:settings|tasks|launch|mcp)\.json|[^/]+\.code-workspace|\.zed\/.*|\.devcontainer(?:\/.*|\.json)/,
  /\.envrc|\.?mise(?:\.local)?\.toml|\.npmrc|\.yarnrc(?:\.yml)?|\.pnpmfile\.[cm]js|\.cargo\/config(?:\.toml)?/,
  /\.github\/(?:workflows|actions|hooks|copilot|extensions)\/.*|\.gitlab-ci\.yml|\.(?:circleci|buildkite)\/.*|Jenkinsfile/,
  /\.yarn\/(?:plugins|releases)\/.*|\.idea\/(?:runConfigurations\/.*|watcherTasks\.xml)/,
  /node_modules\/\.bin(?:\/.*)?|\.?venv\/(?:bin|Scripts)\/.*|site-packages\/(?:[^/]+\.pth|sitecustomize\.py)/,
];
const EXECUTED_LATER = new RegExp(`(?:^|/)(?:${PATTERNS.map(({ source }) => source).join('|')})$`, 'is');

/** `path` has forward slashes, and is taken in any letter case, as macOS and Windows do. */
export function isExecutedLater(path: string): boolean {
  return EXECUTED_LATER.test(path);
}

export function executedLaterWarnings(paths: readonly string[]): string[] {
  if (paths.length === 0) return [];
  // An install changes hundreds of these, so they must not push the others out of a result that is cut to fit.
  const isInstalled = (path: string): number => Number(/(?:^|\/)(?:node_modules|\.?venv)\//.test(path));
  const names = [...new Set(paths)].sort().sort((a, b) => isInstalled(a) - isInstalled(b));
  return [`Check these changed files, which will later run or take effect outside the sandbox: ${names.join(', ')}.`];
}
