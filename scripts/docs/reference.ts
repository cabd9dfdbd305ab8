import { COMMANDS } from '../../src/cli/commands.js';
import { ERROR_CODES } from '../../src/common/error-codes.js';
import { asArray, asNumber, asObject, asString, type JsonObject } from '../../src/common/json.js';
import { createHub } from '../../src/hub/hub.js';
import { TOOL_GROUPS } from '../../src/tools/groups.js';
import { listedSchema } from '../../src/tools/input-schema.js';
import type { Tool } from '../../src/tools/tool.js';
import { code, markdownTable } from './markdown.js';

export function toolsReference(): string {
  const hub = createHub({});
  return Object.values(TOOL_GROUPS)
    .flatMap((group) => group.tools(hub))
    .map(toolSection)
    .join('\n\n');
}

function toolSection({ name, description, input }: Tool): string {
  const schema = listedSchema(input);
  const rows = Object.entries(asObject(schema.properties)).map(([argument, property]) => [
    code(argument) + (asArray(schema.required).includes(argument) ? ' (required)' : ''),
    typeOf(asObject(property)),
    asString(asObject(property).description) ?? '',
  ]);
  const table = rows.length > 0 ? markdownTable(['Argument', 'Type', 'Note'], rows) : 'No arguments.';
  return `### ${code(name)}\n\n${description}\n\n${table}`;
}

function typeOf(schema: JsonObject): string {
  if (schema.enum) return asArray(schema.enum).map(String).map(code).join(', ');
  if (schema.anyOf) return asArray(schema.anyOf).map(asObject).map(typeOf).join(' or ');
  const type =
    schema.type === 'array' ? `list of ${String(asObject(schema.items).type)}s` : [schema.type].flat().join(' or ');
  const most = asNumber(schema.maxLength ?? schema.maxItems ?? schema.maximum);
  return most === undefined ? type : `${type} (≤ ${most.toLocaleString('en')})`;
}

export async function commandsReference(): Promise<string> {
  const sections = Object.entries(COMMANDS).map(async ([name, load]) => {
    const { usage, summary, options } = (await load()).command;
    const rows = Object.entries(options).map(([option, { short, value, help }]) => [
      code([short && `-${short},`, `--${option}`, value].filter(Boolean).join(' ')),
      help,
    ]);
    const table = rows.length > 0 ? [markdownTable(['Option', 'Meaning'], rows)] : [];
    return [`## ${code(`${name} ${usage}`.trim())}`, summary, ...table].join('\n\n');
  });
  return (await Promise.all(sections)).join('\n\n');
}

/** The troubleshooting page is written by hand, but must explain every code. */
export function unexplainedErrorCodes(page: string): string[] {
  return Object.keys(ERROR_CODES).filter((name) => !page.includes(code(name)));
}
