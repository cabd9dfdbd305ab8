import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { parseJsonc, removeProperty, setProperty } from '../../../src/cli/setup/jsonc.js';
import { readServer, setServer } from '../../../src/cli/setup/toml-server.js';

const ENTRY = { command: 'C:\\Program Files\\node.exe', args: ['/a "b"/é.js'], env: { A: '$& #1' } };
const comments = (text: string) => text.match(/note\d+/g) ?? [];

describe('JSON with comments', () => {
  const path = ['mcp', 'hub'];

  test('setting and removing keep every comment and every other value, wherever they stand', () => {
    const gap = fc.constantFrom('', ' ', '\n  ', '\r\n\t', ' /* note, } */ ', ' // note, }\n', '\n// note\r\n  ');
    const servers = fc.shuffledSubarray(['"a"~:~{"x":1}', '"b"~:~{}', '"hub":{"old":true}']);
    const config = fc.tuple(fc.option(servers), fc.boolean(), fc.infiniteStream(gap)).map(([list, trailing, gaps]) => {
      const mcp = list ? `"mcp"~:~{~${list.join('~,~')}${trailing && list.length ? '~,' : ''}~}~,~` : '';
      let serial = 0;
      return `~{~${mcp}"model":"m"~}~`.replace(/~/g, () => gaps.next().value).replace(/note/g, () => `note${serial++}`);
    });
    fc.assert(
      fc.property(config, (text) => {
        const before: any = parseJsonc(text);
        const added = setProperty(text, path, ENTRY);
        expect(parseJsonc(added)).toEqual({ model: 'm', mcp: { ...before.mcp, hub: ENTRY } });
        expect(comments(added)).toEqual(comments(text));
        const removed = removeProperty(added, path);
        expect(parseJsonc(removed)).toEqual({ model: 'm', mcp: { ...before.mcp, hub: undefined } });
        expect(comments(removed)).toEqual(comments(text));
      }),
      { seed: 7, numRuns: 200 },
    );
  });

  test('strict JSON stays strict, and a round trip gives the same bytes', () => {
    const text = '{\r\n\t"mcp": { // mine\r\n\t\t"a": {"x":1} // tail\r\n\t}\r\n}\r\n';
    const added = setProperty(text, path, ENTRY);
    expect(added).not.toMatch(/(?<!\r)\n/);
    expect(removeProperty(added, path)).toBe(text);
    expect(JSON.parse(setProperty('{}', path, ENTRY))).toEqual({ mcp: { hub: ENTRY } });
    expect(JSON.parse(removeProperty('{"mcp":{"a":1,"hub":2}}', path))).toEqual({ mcp: { a: 1 } });
  });

  test('a damaged file is refused with its line', () => {
    expect(() => setProperty('{\n"a": 1\n"b": 2}', path, ENTRY)).toThrow('CommaExpected on line 3');
    expect(() => setProperty('[]', path, ENTRY)).toThrow('JSON object');
  });
});

describe('TOML', () => {
  test.each(['\n', '\r\n'])('replaces and removes only the tables of the hub, with %j', (eol) => {
    const others = [
      '# note1',
      'big = 9007199254740993',
      '[mcp_servers.local-agent-hub2] # note2',
      'args = [',
      '  ["a"],',
      ']',
    ];
    const own = [
      '# note3',
      '[ mcp_servers."local-agent-hub" ]',
      'command = "old"',
      '',
      '[mcp_servers.local-agent-hub.env]',
      'K = "v"',
    ];
    const rest = ['', '# note4', '[profiles.p]', 'model = "y"', ''];
    const replaced = setServer([...others, ...own, ...rest].join(eol), ENTRY);
    expect(readServer(replaced)).toEqual(ENTRY);
    expect(new Set(replaced.match(/\r?\n/g))).toEqual(new Set([eol]));
    expect(setServer(replaced, ENTRY)).toBe(replaced);
    expect(setServer(replaced)).toBe([...others, '# note3', ...rest].join(eol));
  });

  test('appends to a file without a final newline', () => {
    expect(readServer(setServer('model = "x" # note', ENTRY))).toEqual(ENTRY);
  });

  test.each([
    'mcp_servers = { other = { command = "x" } }\n',
    '[mcp_servers]\nlocal-agent-hub = { command = "x" }\n',
    'text = """\n[mcp_servers.local-agent-hub]\n"""\n',
  ])('refuses an edit that would change anything else: %j', (text) => {
    expect(() => setServer(text, ENTRY)).toThrow('inline');
  });
});
