// Entry of the plugin that the hub loads into OpenCode. See agents/opencode/guard-policy.ts.
import { COMMAND_MARKER, guardToolCall, POLICY_VARIABLE, type GuardPolicy } from './agents/opencode/guard-policy.js';
import { createNestedInstructions } from './agents/opencode/nested-instructions.js';
import { CHATGPT_PROVIDER, createRefreshGate } from './agents/opencode/refresh-lock.js';
import type { JsonObject } from './common/json.js';
import { guardWarningLine } from './parsers/opencode.js';

interface Hooks {
  config: (config: JsonObject) => void;
  'chat.headers': (request: { model: { providerID: string } }) => Promise<void>;
  'shell.env': (call: unknown, output: { env: Record<string, string> }) => void;
  'tool.execute.before': (call: { tool: string }, output: { args: JsonObject }) => void;
  'tool.execute.after': (call: { tool: string; args: JsonObject }, result: { output: string }) => void;
}

export default function guard(): Promise<Hooks> {
  const policy = JSON.parse(process.env[POLICY_VARIABLE] ?? '') as GuardPolicy;
  // Plugins load after the config, and before any provider asks for its login.
  if (policy.restoresLogins) delete process.env.OPENCODE_AUTH_CONTENT;
  const refreshGate = policy.loginFile === undefined ? undefined : createRefreshGate(policy.loginFile);
  const shell = policy.confinedShell === undefined ? {} : { shell: policy.confinedShell };
  const instructionsFor = createNestedInstructions(policy, (message) =>
    process.stderr.write(guardWarningLine(message)),
  );
  return Promise.resolve({
    // An account's or a device profile's config is merged after the hub's.
    config: (config) => void Object.assign(config, { mcp: {}, lsp: false, formatter: false, share: 'disabled' }, shell),
    'shell.env': (_, { env }) => void (env[COMMAND_MARKER] = '1'),
    // The last hook before each request to a model.
    'chat.headers': async ({ model }) => (model.providerID === CHATGPT_PROVIDER ? refreshGate?.() : undefined),
    'tool.execute.before': ({ tool }, { args }) => guardToolCall(policy, tool, args),
    'tool.execute.after': ({ tool, args: { filePath } }, result) => {
      if (tool === 'read' && typeof filePath === 'string') result.output += instructionsFor(filePath);
    },
  });
}
