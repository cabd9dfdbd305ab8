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
  const inReach = denied.find((path) => !(task.write || task.confineReads) || isInsideAny(searchable, path));
  if (inReach === undefined) return { tools, warnings: [] };
  return {
    tools: tools.filter((tool) => tool !== 'grep'),
    warnings: [`Copilot CLI had no grep, which would also search ${inReach}, although your settings deny that path.`],
  };
}

interface ClosedPaths {
  /** Names the folder of the session's history. */
  sessionId: string;
  denied: string[];
  /** Folders that the sandbox leaves writable for a sign-in helper. */
  logins: string[];
}

/** The list of tools and the rules for them. In a read-only run, each of the two holds alone. */
export function toolArguments(task: Task, tools: string[], { sessionId, denied, logins }: ClosedPaths): string[] {
  const closed = ['.git', ...['.git', HOME_NAME, sessionId].map((name) => `**/${name}/**`)];
  const forWrites = [...closed, ...globsOf([...denied, ...logins])].map((glob) => `--deny-tool=write(${glob})`);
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

/** Copilot CLI does not list its tools, so only a call that succeeds shows that it has one too many. */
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
