import { asArray, asObject, asString, type JsonObject } from '../../common/json.js';
import { toPosix } from '../../common/paths.js';
import { isInsideAny } from '../../policy/allowlist.js';
import type { Task } from '../agent.js';
import { projectOf } from '../project.js';
import { mayHaveShell } from '../shell.js';
import { HOME_NAME } from './home.js';

const READ_TOOLS = ['view', 'grep', 'glob'];
const EDITING_TOOLS = ['create', 'edit', 'apply_patch'];
const SHELL_TOOLS = ['bash', 'read_bash', 'stop_bash', 'list_bash'];
/** The name under which GPT models get `grep`. */
const GREP_ALIAS = 'rg';

/** The tools of the run's mode. `grep` obeys no rule for reads below the folder that it searches. */
export function chooseTools(task: Task, denied: string[]): { tools: string[]; warnings: string[] } {
  const tools = [...READ_TOOLS, ...(task.write ? EDITING_TOOLS : []), ...(mayHaveShell(task) ? SHELL_TOOLS : [])];
  const searchable = [projectOf(task).workRoot, ...task.roots];
  const searchableDenied = denied.find((path) => !(task.write || task.confineReads) || isInsideAny(searchable, path));
  if (searchableDenied === undefined) return { tools, warnings: [] };
  return {
    tools: tools.filter((tool) => tool !== 'grep'),
    warnings: [
      `Copilot CLI had no grep, which would also search ${searchableDenied}, although your settings deny that path.`,
    ],
  };
}

interface UnwritablePaths {
  /** Names the folder of the session's history. */
  sessionId: string;
  denied: string[];
  /** Folders that the sandbox leaves writable for a sign-in helper. */
  logins: string[];
}

/** The list of tools and the rules for them. Either of the two alone keeps a read-only run from writing. */
export function toolArguments(task: Task, tools: string[], { sessionId, denied, logins }: UnwritablePaths): string[] {
  const protectedGlobs = ['.git', ...['.git', HOME_NAME, sessionId].map((name) => `**/${name}/**`)];
  const forWrites = [...protectedGlobs, ...globsOf([...denied, ...logins])].map((glob) => `--deny-tool=write(${glob})`);
  return [
    `--available-tools=${tools.join(',')}`,
    ...(task.write ? ['--allow-tool=write', ...forWrites] : ['--deny-tool=write']),
    ...globsOf(denied).map((glob) => `--deny-tool=read(${glob})`),
    // Copilot CLI refuses a command that names an address, even a test's own server. The sandbox decides what one
    // reaches.
    ...(mayHaveShell(task) ? ['--allow-tool=shell', '--allow-tool=url'] : ['--deny-tool=shell']),
  ];
}

/** `?` stands in for each character that a rule would not take literally. */
function globsOf(paths: string[]): string[] {
  return paths.map((path) => toPosix(path).replace(/[*[\](){},\\]/g, '?')).flatMap((glob) => [glob, `${glob}/**`]);
}

/** Copilot CLI does not list its tools, so only a call that succeeds shows that it has a tool which the hub did not give it. */
export function watchTools(tools: string[]): (event: JsonObject) => string | undefined {
  const expected = tools.includes('grep') ? [...tools, GREP_ALIAS] : tools;
  const unexpected = new Map<unknown, string>();
  return ({ type, data }) => {
    const { toolName, toolCallId, success, servers } = asObject(data);
    const called = type === 'tool.execution_start' ? asString(toolName) : undefined;
    if (called !== undefined && !expected.includes(called)) unexpected.set(toolCallId, called);
    const tool = type === 'tool.execution_complete' && success === true && unexpected.get(toolCallId);
    if (tool) return `Copilot CLI ran ${tool}, which the hub did not give it.`;
    const server = asArray(servers)
      .map(asObject)
      .find(({ status }) => status === 'connected');
    return (
      server && `Copilot CLI started the MCP server ${asString(server.name) ?? ''}, which the hub did not give it.`
    );
  };
}
