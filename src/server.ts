import { McpServer, type CallToolResult, type ServerContext } from '@modelcontextprotocol/server';
import { asHubError, restartNeeded, toErrorInfo } from './common/errors.js';
import { NAME, VERSION } from './package.js';
import { redactDeep } from './policy/redact.js';
import { isBuildReplaced } from './process/installed-build.js';
import { TOOL_GROUPS } from './tools/groups.js';
import { compactSchema, violationReply } from './tools/input-schema.js';
import { startProgress } from './tools/progress.js';
import { jsonReply, withWarning } from './tools/replies.js';
import type { Tool, ToolCall } from './tools/tool.js';
import { describeKeys, findUnknownKeys, misspellingError } from './tools/unknown-keys.js';

/** What a warning takes in a result besides its text. */
const WARNINGS_FIELD = ',"warnings":[]';

export interface ServerOptions extends Pick<ToolCall, 'hub' | 'transport' | 'agentsAllowed'> {
  /** Cancels every call of this server, on top of the client's own cancellation. */
  signal: AbortSignal;
}

export function createServer(options: ServerOptions): McpServer {
  const { hub, agentsAllowed } = options;
  const groups = Object.entries(TOOL_GROUPS)
    .filter(([name]) => hub.settings.toolsets.some((toolset) => toolset === name))
    .filter(([name]) => agentsAllowed || name !== 'agents')
    .map(([, group]) => group);
  const server = new McpServer(
    { name: NAME, version: VERSION },
    { instructions: groups.map((group) => group.instructions).join('\n\n') },
  );

  for (const tool of groups.flatMap((group) => group.tools(hub))) {
    const definition = {
      description: tool.description,
      inputSchema: compactSchema(tool.input),
      annotations: {
        readOnlyHint: tool.readOnly,
        destructiveHint: !tool.readOnly && tool.destructive === true,
        openWorldHint: tool.openWorld,
      },
      _meta: {
        'anthropic/maxResultSizeChars': hub.settings.maxResultChars,
        ...(tool.alwaysLoad && { 'anthropic/alwaysLoad': true }),
      },
    };
    server.registerTool(tool.name, definition, (args, context) => checkAndCall(tool, args, context, options));
  }
  return server;
}

async function checkAndCall(
  tool: Tool,
  given: Record<string, unknown>,
  context: ServerContext,
  options: ServerOptions,
): Promise<CallToolResult> {
  const { redact, settings } = options.hub;
  const unknown = findUnknownKeys(tool, given).map(({ key, meant }) => ({ key: redact(key), meant }));
  const warning = unknown.length > 0 ? `Unknown arguments were ignored: ${describeKeys(unknown)}.` : undefined;
  const parsed = tool.input.safeParse(given);
  const reservedChars = warning ? WARNINGS_FIELD.length + JSON.stringify(warning).length : 0;
  const maxResultChars = settings.maxResultChars - reservedChars;

  let reply: CallToolResult;
  if (!parsed.success) reply = violationReply(tool, parsed.error, redact);
  else {
    const canWrite = tool.asksToWrite?.(parsed.data) ?? (!tool.readOnly || tool.destructive);
    const refusal = canWrite ? misspellingError(unknown) : undefined;
    if (refusal) return jsonReply({ ok: false, error: toErrorInfo(refusal) });
    reply = await callTool(tool, parsed.data, context, { ...options, maxResultChars });
  }
  return warning ? withWarning(reply, warning) : reply;
}

async function callTool(
  tool: Tool,
  args: Record<string, unknown>,
  { mcpReq }: ServerContext,
  options: ServerOptions & Pick<ToolCall, 'maxResultChars'>,
): Promise<CallToolResult> {
  const { hub } = options;
  const progressToken = mcpReq._meta?.progressToken;
  const progress = startProgress((count, message) => {
    if (progressToken === undefined) return;
    const params = { progressToken, progress: count, message };
    mcpReq.notify({ method: 'notifications/progress', params }).catch(() => undefined);
  }, hub.redact);

  // AbortSignal.any would leave an entry behind on the long-lived signal for every call.
  const cancel = new AbortController();
  const abort = (): void => cancel.abort();
  const signals = [mcpReq.signal, options.signal];
  for (const signal of signals) signal.addEventListener('abort', abort);
  if (signals.some((signal) => signal.aborted)) abort();

  try {
    return await tool.run(args, { ...options, signal: cancel.signal, onProgress: progress.report });
  } catch (thrown) {
    // A chunk that an upgrade is still writing fails in any way.
    const known = asHubError(thrown) ?? (isBuildReplaced() ? restartNeeded() : undefined);
    const reply = jsonReply({ ok: false, error: redactDeep(hub.redact, toErrorInfo(known ?? thrown)) });
    if (known) return reply;
    if (!cancel.signal.aborted)
      hub.log(`${tool.name} crashed: ${String(thrown instanceof Error ? thrown.stack : thrown)}`);
    return { ...reply, isError: true };
  } finally {
    progress.stop();
    for (const signal of signals) signal.removeEventListener('abort', abort);
  }
}
