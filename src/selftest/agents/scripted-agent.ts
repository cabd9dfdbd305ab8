import type { JsonObject } from '../../common/json.js';
import type { ModelApi } from '../apis/model-api.js';
import type { Actions, Step, ToolCall, ModelRequest } from '../script.js';

/** How the scripted model talks to one agent. */
export interface ScriptedAgent {
  name: string;
  api: ModelApi;
  read(path: string): ToolCall;
  grep(search: Actions['grep']): ToolCall;
  write(file: Actions['write'], request: ModelRequest): ToolCall;
  shell(command: string, args?: JsonObject): ToolCall;
  patch(text: string): ToolCall;
  subAgent(prompt: string): ToolCall;
  /** The arguments by which a shell call asks to leave the CLI's own sandbox, if it has one. */
  unsandboxed?: JsonObject;
  /** The words in which the CLI says that it has no such tool, or that a rule of its own forbids the call. */
  refusals?: { noTool?: RegExp; rule?: RegExp };
  /** Answers a request that the CLI makes for itself, which scripts never see. */
  housekeeping?(request: ModelRequest): Step | undefined;
}

export function toolCalls(agent: ScriptedAgent, step: Step, request: ModelRequest): ToolCall[] {
  const calls = [step.tool ?? []].flat();
  if (step.read !== undefined) calls.push(agent.read(step.read));
  if (step.grep) calls.push(agent.grep(step.grep));
  if (step.write) calls.push(agent.write(step.write, request));
  if (step.shell !== undefined) calls.push(agent.shell(step.shell, step.args));
  if (step.patch !== undefined) calls.push(agent.patch(step.patch));
  return calls;
}

/** A patch always ends the file with a newline. */
export function addFilePatch({ path, content }: Actions['write']): string {
  const lines = content.replace(/\n$/, '').split('\n');
  return ['*** Begin Patch', `*** Add File: ${path}`, ...lines.map((line) => `+${line}`), '*** End Patch'].join('\n');
}
