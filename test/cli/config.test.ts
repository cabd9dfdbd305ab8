import { expect, test } from 'vitest';
import { createWorkbench } from '../support/workbench.js';

test('config says where each value came from, and doctor reports the mistakes of both files', async () => {
  const bench = await createWorkbench();
  const file = bench.write('../config.toml', '# mine\nmax_jobs = 2\nkeep_days = 3\nstal_seconds = 1\n');
  const envFile = bench.write('../hub.env', 'AGENT_KEEP_DAYS=5\nADVISOR_API_KEY=short\n');
  const project = bench.write('.agent-hub.toml', 'allow_write = true\ninclude = ["vendor"]\n');
  const env = { AGENT_CONFIG: file, AGENT_KEEP_DAYS: '' };
  const cli = (...args: string[]) => bench.cli([...args, '--env-file', envFile], { env });

  const result = JSON.parse((await cli('config', '--json')).stdout);
  expect([...result.settings, ...result.project]).toEqual(
    expect.arrayContaining(
      [
        { name: 'AGENT_MAX_JOBS', value: 2, source: 'user_file', file, line: 2 },
        { name: 'AGENT_KEEP_DAYS', value: 5, source: 'env_file', file: envFile },
        { name: 'AGENT_ALLOWED_ROOTS', value: [bench.repo], source: 'environment' },
        { name: 'AGENT_ALLOW_WRITE', value: false, source: 'default' },
        { name: 'ADVISOR_API_KEY', value: '(hidden)' },
        { name: 'include', value: ['vendor'], source: 'project_file', file: project, line: 2 },
      ].map((row) => expect.objectContaining(row)),
    ),
  );
  expect(await cli('config')).toMatchObject({
    exitCode: 0,
    stdout: expect.stringMatching(/AGENT_MAX_JOBS +your file, line 2 +2\n/),
    stderr: expect.stringMatching(/nearest is stall_seconds[^]*line 1: allow_write is ignored/),
  });

  bench.write(file, 'max_jobs = two\ncodex_bin = 1');
  const { checks } = JSON.parse((await cli('doctor', '--json')).stdout);
  expect(checks.filter(({ name }: any) => name.endsWith(' file'))).toMatchObject([
    { status: 'fail', detail: expect.stringContaining(`${file}, line 1: max_jobs`) },
    { status: 'warn', detail: expect.stringContaining(`${project}, line 1: allow_write`) },
  ]);
});

test("a job's worker gets the file's values", async () => {
  const bench = await createWorkbench();
  const hub = await bench.startHub({ AGENT_CONFIG: bench.write('../config.toml', 'codex_bin = "/nowhere/codex"') });
  const result = await hub.call('codex_run', { prompt: 'Hello', cwd: bench.repo, background: true });
  const ended = result.ok ? await hub.call('agent_result', { run_id: result.runId, wait_seconds: 30 }) : result;
  expect(JSON.stringify(ended)).toContain('/nowhere/codex');
});

test('setup needs no --root if the file has roots, and leaves the roots and the gate to the file', async () => {
  const bench = await createWorkbench();
  const env = { AGENT_CONFIG: bench.write('../config.toml', 'allowed_roots = ["~"]\nmax_timeout_seconds = 100') };
  const { stdout, exitCode } = await bench.cli(['setup', 'codex', '--print'], { env });
  expect(exitCode).toBe(0);
  for (const text of ['"AGENT_CONFIG"', 'tool_timeout_sec = 260', 'AGENT_ALLOWED_ROOTS = ""', 'AGENT_ALLOW_WRITE = ""'])
    expect(stdout).toContain(text);
});

test('runs and advice are refused while the config file cannot be parsed', async () => {
  const bench = await createWorkbench();
  const hub = await bench.startHub({
    AGENT_CONFIG: bench.write('../config.toml', 'max_jobs = two'),
    ADVISOR_BASE_URL: `${bench.model.url}/v1`,
    ADVISOR_MODEL: 'advisor',
  });
  const run = { prompt: 'Hello', cwd: bench.repo };
  for (const [tool, args] of [
    ['codex_run', run],
    ['codex_run', { ...run, background: true }],
    ['agent_compare', run],
    ['consult_advisor', { session_id: 's', kind: 'plan', question: 'Why?' }],
  ] as const)
    expect(JSON.stringify(await hub.call(tool, args))).toMatch(/invalid_setting.*line 1: max_jobs/);
  expect(bench.model.turns).toEqual([]);
});
