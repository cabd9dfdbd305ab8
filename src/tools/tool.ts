import type { CallToolResult } from '@modelcontextprotocol/server';
import type * as z from 'zod';
import type { CallContext, Hub } from '../hub/hub.js';

export interface ToolCall extends CallContext {
  hub: Hub;
  transport: 'stdio' | 'http';
  /** False over HTTP unless AGENT_HTTP_AGENTS is set: nothing may start a CLI then. */
  agentsAllowed: boolean;
  /** AGENT_MAX_RESULT_CHARS, less what the server will add to the result. */
  maxResultChars: number;
}

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  input: Input;
  /** True if it cannot write under the present settings. Hosts run only such tools in parallel. */
  readOnly: boolean;
  /** The tool can overwrite or delete what the user has. */
  destructive?: boolean;
  /** Whether these arguments ask for a write, for a tool where that depends on them. */
  asksToWrite?(args: z.output<Input>): boolean;
  /** Arguments that it takes without listing them. */
  hiddenArguments?: string[];
  /** The tool talks to a model. */
  openWorld: boolean;
  /** Claude Code loads it up front instead of through a search. */
  alwaysLoad?: boolean;
  /** Imports its implementation on first use, so that start-up loads only the definitions. */
  run(args: z.output<Input>, call: ToolCall): Promise<CallToolResult>;
}

/** A group of tools that AGENT_TOOLSETS can switch on or off. */
export interface ToolGroup {
  /** The group's part of the server instructions. */
  instructions: string;
  tools: (hub: Hub) => Tool[];
}

export function defineTool<Input extends z.ZodObject>(tool: Tool<Input>): Tool {
  return tool;
}
