export type TomlValue = string | boolean | number | TomlValue[] | { [key: string]: TomlValue };

export type Config = Record<string, TomlValue>;

export function configArguments(config: Config): string[] {
  return Object.entries(config).flatMap(([key, value]) => ['-c', `${key}=${toml(value)}`]);
}

/** One inline TOML value. Keys and strings are always quoted, so no name or path can break out. */
export function toml(value: TomlValue): string {
  // JSON's escapes are TOML's too, except that JSON leaves DEL raw.
  if (typeof value !== 'object') return JSON.stringify(value).replaceAll('\x7f', '\\u007f');
  if (Array.isArray(value)) return `[${value.map(toml).join(',')}]`;
  const fields = Object.entries(value).map(([key, field]) => `${toml(key)}=${toml(field)}`);
  return `{${fields.join(',')}}`;
}
