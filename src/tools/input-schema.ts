import type { StandardSchemaWithJSON } from '@modelcontextprotocol/server';
import * as z from 'zod';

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

/** Validates as `input` does, and lists as `listedSchema`. */
export function compactSchema(input: z.ZodObject): StandardSchemaWithJSON<unknown, Record<string, unknown>> {
  const toJson = (): Record<string, unknown> => listedSchema(input);
  const { version, vendor, validate } = input['~standard'];
  return { '~standard': { version, vendor, validate, jsonSchema: { input: toJson, output: toJson } } };
}
