import type { CallToolResult, StandardSchemaWithJSON } from '@modelcontextprotocol/server';
import * as z from 'zod';
import { asObject } from '../common/json.js';
import { NAME } from '../package.js';
import type { Redact } from '../policy/redact.js';
import type { Tool } from './tool.js';

const MAX_NAMED_ISSUES = 10;

/** The JSON Schema that hosts are shown. Every byte of it sits in the model's context, so what says nothing is left out. */
export function listedSchema(input: z.ZodObject): Record<string, unknown> {
  const { $schema, ...schema } = z.toJSONSchema(input, {
    io: 'input',
    override: ({ jsonSchema }) => {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
    },
  });
  return schema;
}

/** Lists as `listedSchema`, and lets any arguments through to the server, which checks them itself. */
export function compactSchema(input: z.ZodObject): StandardSchemaWithJSON<unknown, Record<string, unknown>> {
  const toJson = (): Record<string, unknown> => listedSchema(input);
  const validate = (value: unknown): { value: Record<string, unknown> } => ({ value: asObject(value) });
  return { '~standard': { version: 1, vendor: NAME, validate, jsonSchema: { input: toJson, output: toJson } } };
}

/** Begins as it does in the servers that the hub replaces, whose callers may match on it. */
export function violationReply({ name }: Tool, { issues }: z.ZodError, redact: Redact): CallToolResult {
  const problems = issues.slice(0, MAX_NAMED_ISSUES).map(({ path, message }) => `${path.join('.')}: ${message}`);
  const text = `MCP error -32602: Input validation error: Invalid arguments for tool ${name}: ${problems.join(', ')}`;
  return { content: [{ type: 'text', text: redact(text) }], isError: true };
}
