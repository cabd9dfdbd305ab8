import { parse, resolve } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { askCli } from '../../src/agents/cli.js';
import { planWindowsSandbox } from '../../src/agents/codex/windows-sandbox.js';
import { checkWritesAreStopped } from '../../src/agents/codex/write-check.js';

vi.mock('../../src/agents/cli.js');

const cwd = resolve('/project');
const { root } = parse(cwd);
const elevated = { windows: { sandbox: 'elevated' } };
const profile = (paths, deniedGlobs = []) => ({ name: 'mine', paths: new Map(paths), deniedGlobs, network: {} });
const denying = profile([
  [root, 'read'],
  [resolve('/secrets'), 'deny'],
]);

function plan({ task, config = {}, requirements = {}, rules, user }: any) {
  return planWindowsSandbox(
    { cwd, confineReads: true, insistsOnConfinedReads: false, ...task },
    { config, requirements },
    { restricting: [], hasSystemRules: false, ...rules },
    user,
  );
}

test('a default read-only run stays read-only in a sandbox, and says that its reads are not confined', () => {
  expect(plan({ task: { write: false } })).toMatchObject({
    name: 'unelevated',
    task: { write: false, confineReads: false },
    warnings: [expect.stringContaining('cannot confine its reads')],
  });
});

test('a run that was not to be confined gets no warning, whoever chose that', () => {
  expect(plan({ task: { confineReads: false, insistsOnConfinedReads: true } }).warnings).toEqual([]);
});

test.for([
  ["the user's choice", { config: elevated }, 'elevated'],
  ['the older switch', { config: { features: { elevated_windows_sandbox: true } } }, 'elevated'],
  ["the organisation's list", { requirements: { allowedWindowsSandboxImplementations: ['elevated'] } }, 'elevated'],
  [
    "the user's choice from that list",
    { config: elevated, requirements: { allowedWindowsSandboxImplementations: ['unelevated', 'elevated'] } },
    'elevated',
  ],
  ['a denied path under the sandbox that can deny it', { config: elevated, user: denying }, 'elevated'],
])('the sandbox follows %s', ([, given, name]) => {
  expect(plan(given).name).toBe(name);
});

test.for([
  ['AGENT_CONFINE_READS', { task: { insistsOnConfinedReads: true }, config: elevated }],
  ['only some folders', { user: profile([[cwd, 'read']]), config: elevated }],
  ['secrets', { user: denying }],
  ['*.pem', { user: profile([[root, 'read']], ['*.pem']) }],
  ['default.rules', { rules: { restricting: ['default.rules'] } }],
  ["system's folder", { rules: { hasSystemRules: true } }],
] as const)('a run that would lose a restriction is refused, naming %s', ([cause, given]) => {
  expect(() => plan(given)).toThrow(
    expect.objectContaining({ code: 'sandbox_unavailable', message: expect.stringContaining(cause) }),
  );
});

describe("a read-only run's directory", () => {
  function check(stdout: string, task = {}, env = {}) {
    vi.mocked(askCli).mockResolvedValue({ stdout } as any);
    return checkWritesAreStopped({ cwd, ...task } as any, { env } as any, [
      '--ignore-rules',
      '-s',
      'read-only',
      '-c',
      'a=1',
    ]);
  }

  test("is tried in the run's own sandbox, and nothing is said if that refuses", async () => {
    expect(await check('', { insistsOnSandbox: true })).toEqual([]);
    const [, args] = vi.mocked(askCli).mock.lastCall;
    expect(args.slice(0, 6)).toEqual(['sandbox', '-c', 'sandbox_mode="read-only"', '-c', 'a=1', '--']);
    expect(args.at(-1)).toBe(cwd);
  });

  test('that opens for writing refuses the run, except under Wine while no sandbox is required', async () => {
    const wine = { WINELOADER: 'wine' };
    await expect(check('opened\r\n')).rejects.toMatchObject({ code: 'sandbox_unavailable' });
    expect(await check('opened\r\n', {}, wine)).toEqual([expect.stringContaining(cwd)]);
    await expect(check('opened\r\n', { insistsOnSandbox: true }, wine)).rejects.toMatchObject({
      code: 'sandbox_unavailable',
    });
  });
});
