// Entry of the plugin that the hub loads into OpenCode. See agents/opencode/guard-policy.ts.
import { guardToolCall, POLICY_VARIABLE, type GuardPolicy } from './agents/opencode/guard-policy.js';
import type { JsonObject } from './common/json.js';

interface Hooks {
  'tool.execute.before': (call: { tool: string }, output: { args: JsonObject }) => void;
}

export default function guard(): Promise<Hooks> {
  const policy = JSON.parse(process.env[POLICY_VARIABLE] ?? '') as GuardPolicy;
  return Promise.resolve({ 'tool.execute.before': ({ tool }, { args }) => guardToolCall(policy, tool, args) });
}
