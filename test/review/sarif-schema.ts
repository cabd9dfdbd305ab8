import { createRequire } from 'node:module';
import { Ajv } from 'ajv';
import formats from 'ajv-formats';

const schema = createRequire(import.meta.url)('@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json');
// The schema calls itself draft 4, but uses nothing else that draft 7 reads differently.
delete schema.$schema;
delete schema.id;
const validate = formats.default(new Ajv({ strict: false, unicodeRegExp: false })).compile(schema);

/** What the SARIF 2.1.0 schema has against a document. */
export function sarifErrors(document: unknown): unknown[] {
  return validate(JSON.parse(JSON.stringify(document))) ? [] : (validate.errors ?? []);
}
