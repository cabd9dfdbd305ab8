// Describes an interface as lists of facts, so that "has at least all of it" is a comparison of lists.
import type { Client } from '@modelcontextprotocol/client';

const unique = (facts: string[]) => [...new Set(facts)].sort();

export async function describeTools(client: Client) {
  const { tools } = await client.listTools();
  return Object.fromEntries(
    tools.map(({ name, inputSchema, annotations }) => [
      name,
      {
        annotations,
        required: inputSchema.required ?? [],
        arguments: Object.entries(inputSchema.properties ?? {}).flatMap(([key, schema]) => accepted(key, schema)),
        limits: Object.fromEntries(
          Object.entries(inputSchema.properties ?? {}).flatMap(([key, each]) => limits(key, each)),
        ),
      },
    ]),
  );
}

/** One fact for each type or value that a schema accepts. */
function accepted(path: string, schema: any): string[] {
  if (schema.anyOf) return schema.anyOf.flatMap((each) => accepted(path, each));
  if (schema.enum) return schema.enum.map((value) => `${path} = ${value}`);
  return [schema.type]
    .flat()
    .flatMap((type) => (type === 'array' ? accepted(`${path}[]`, schema.items) : `${path}: ${type}`));
}

function limits(path: string, schema: any): [string, number][] {
  if (schema.anyOf) return schema.anyOf.flatMap((each) => limits(path, each));
  const keywords = ['maxLength', 'maxItems', 'maximum'].filter((keyword) => keyword in schema);
  return keywords.map((keyword) => [`${path} ${keyword}`, schema[keyword]]);
}

/** The path and type of every field. A null names only the field, since its type is then unknown. */
export function describeFields(value: unknown, path = ''): string[] {
  if (value === null) return [path];
  if (Array.isArray(value))
    return unique([`${path}: array`, ...value.flatMap((item) => describeFields(item, `${path}[]`))]);
  if (typeof value !== 'object') return [`${path}: ${typeof value}`];
  return Object.entries(value).flatMap(([key, field]) => describeFields(field, path ? `${path}.${key}` : key));
}

/** The names and aliases in the generated reference of the settings, each with its default if that is a plain value. */
export function describeSettings(reference: string) {
  return [...reference.matchAll(/^\| (`[A-Z].*?) \| (.*?) \|/gm)].flatMap(([, names, fallback]) =>
    names
      .match(/\w+/g)!
      .flatMap((name) => (/^`[^`]*`$/.test(fallback) ? [name, `${name}=${fallback.slice(1, -1)}`] : name)),
  );
}

/** The commands in the generated reference, and each flag with whether it takes a value. */
export function describeCommands(reference: string) {
  return reference
    .split(/^## `/m)
    .slice(1)
    .flatMap((section) => {
      const [command] = /^[\w-]+/.exec(section)!;
      const flags = [...section.matchAll(/^\| `(?:(-\w), )?(--[\w-]+)( [^`]+)?`/gm)].flatMap(([, short, long, value]) =>
        [short, long].filter(Boolean).map((flag) => `${command} ${flag}${value ? ' VALUE' : ''}`),
      );
      return [command, ...flags];
    });
}

export const HTTP_ENV = {
  ADVISOR_TRANSPORT: 'http',
  ADVISOR_HTTP_PORT: '0',
  ADVISOR_HTTP_TOKEN: 'floor-test-0123456789',
};

/** The status of each route with and without the token. */
export async function describeRoutes(listener: URL) {
  const facts: string[] = [];
  for (const route of ['GET /healthz', 'POST /mcp', 'POST /mcp/', 'POST /sse', 'GET /mcp', 'DELETE /mcp']) {
    for (const token of [HTTP_ENV.ADVISOR_HTTP_TOKEN, undefined]) {
      const [method, path] = route.split(' ');
      const response = await fetch(new URL(path, listener), {
        method,
        headers: {
          'content-type': 'application/json',
          accept: 'application/json, text/event-stream',
          ...(token && { authorization: `Bearer ${token}` }),
        },
        body: method === 'POST' ? JSON.stringify({ jsonrpc: '2.0', id: 1, method: 'ping' }) : undefined,
      });
      await response.text();
      facts.push(`${route} ${token ? 'with' : 'without'} the token: ${response.status}`);
    }
  }
  return facts;
}
