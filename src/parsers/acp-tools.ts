import { resolve } from 'node:path';
import { asArray, asObject, asString, type JsonObject } from '../common/json.js';
import { isInside } from '../common/paths.js';
import type { AgentEvent } from './events.js';

const CHANGING_KINDS = ['edit', 'delete', 'move'];

/** All that an ACP agent has said of one call of a tool. */
export interface ToolCall {
  kind: string;
  title: string;
  paths: string[];
  command?: string;
  output?: string;
}

/** An update names only the fields that have changed. */
export function updatedCall(earlier: ToolCall | undefined, update: JsonObject): ToolCall {
  const content = asArray(update.content).map(asObject);
  const paths = [...asArray(update.locations), ...content].flatMap((each) => asString(asObject(each).path) ?? []);
  const output = content.flatMap((each) => asString(asObject(each.content).text) ?? []).join('\n');
  return {
    kind: asString(update.kind) ?? earlier?.kind ?? 'other',
    title: asString(update.title) ?? earlier?.title ?? '',
    paths: [...new Set([...(earlier?.paths ?? []), ...paths])],
    command: asString(asObject(update.rawInput).command) ?? earlier?.command,
    output: output || earlier?.output,
  };
}

export function describeCall(call: ToolCall): string {
  return `${call.kind} ${targetOf(call)}`.trim();
}

export function endedCallEvents(call: ToolCall, succeeded: boolean, cwd: string): AgentEvent[] {
  const { kind, paths, output } = call;
  if (kind === 'execute')
    return [
      { type: 'command', command: targetOf(call), status: succeeded ? 'completed' : 'failed', outputPreview: output },
    ];
  // An agent may keep a plan or a note in its own folders, also in a read-only run.
  const changed =
    succeeded && CHANGING_KINDS.includes(kind) ? paths.filter((path) => isInside(cwd, resolve(cwd, path))) : [];
  return [
    { type: 'tool', tool: kind, target: targetOf(call), status: succeeded ? 'completed' : 'error' },
    ...changed.map((path) => ({ type: 'file_change', path }) as const),
  ];
}

function targetOf({ kind, command, paths, title }: ToolCall): string {
  return (kind === 'execute' ? command : paths[0]) ?? title;
}
