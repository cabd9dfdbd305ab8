import { readdirSync, readFileSync, realpathSync, rmSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readBuiltInCatalogue } from '../../src/agents/opencode/built-in-catalogue.js';
import { chooseCatalogue } from '../../src/agents/opencode/catalogue.js';
import { createWorkbench, REAL_CLIS_BIN } from '../support/workbench.js';

const entry = (id, models) => ({ id, name: id, env: [`${id.toUpperCase()}_KEY`], models });
const catalogueAt = (input) => ({
  one: entry('one', { big: { cost: { input }, experimental: { modes: { fast: {} } } }, little: {} }),
  two: entry('two', { other: {} }),
  three: entry('three', { spare: {} }),
});
const binaryWith = (literal) => `\x7fELF\0read(e.OPENCODE_MODELS_PATH??Q),y=w(()=>typeof${literal}>"u"?void 0:{})`;

/** Asks for a run's catalogue as the driver does, of an OpenCode that is only a file. */
async function createChooser() {
  const bench = await createWorkbench();
  const binary = join(bench.root, 'program/opencode');
  // A smaller file would be taken for a wrapper.
  const install = (text) => truncateSync(bench.write(binary, text, 0o755), 20_000_000);
  install(binaryWith(JSON.stringify(catalogueAt(1))));
  const folders = { XDG_CACHE_HOME: bench.home, XDG_STATE_HOME: bench.home, XDG_DATA_HOME: bench.home };
  const choose = async (model, { config = {}, env = {}, session = undefined } = {}) => {
    const executable = { path: binary, command: binary, args: [] };
    const cli = { agent: { name: 'opencode' }, executable, env: { ...folders, ...env }, stateDir: bench.stateDir };
    const file = await chooseCatalogue({ tempDir: bench.tmp, session } as any, cli as any, config, model);
    return file && JSON.parse(readFileSync(file, 'utf8'));
  };
  return { install, choose, save: (name, text) => bench.write(join(bench.home, 'opencode', name), text) };
}

const withModels = (catalogue) => Object.keys(catalogue).filter((id) => Object.keys(catalogue[id].models).length > 0);

describe("OpenCode's catalogue", () => {
  test('keeps every provider, and the models of those that the run may use', async () => {
    const { choose, save } = await createChooser();
    expect(await choose('one/big')).toEqual({ ...catalogueAt(1), two: entry('two', {}), three: entry('three', {}) });
    expect(withModels(await choose('one/big-fast', { config: { small_model: 'two/other' } }))).toEqual(['one', 'two']);
    const config = { provider: { own: { models: { m: {} } } }, agent: { compaction: { model: 'three/spare' } } };
    expect(withModels(await choose('own/m', { config }))).toEqual(['three']);
    expect(await choose(undefined)).toBeUndefined();
    save('model.json', '{"recent": [{"providerID": "two", "modelID": "other"}]}');
    expect(withModels(await choose(undefined, { env: { THREE_KEY: 'k' } }))).toEqual(['two', 'three']);
    expect(await choose(undefined, { session: { id: 'ses_1' } as any })).toBeUndefined();
  });

  test("follows an upgrade and a download, and yields to the user's own", async () => {
    const { choose, install, save } = await createChooser();
    const price = async () => (await choose('one/big')).one.models.big.cost.input;
    expect(await price()).toBe(1);
    install(binaryWith(`{one:{name:'a "b" \\xe9:!0',models:{big:{open:!1,cost:{input:2e1}}}}}`));
    expect((await choose('one/big')).one).toEqual({
      name: 'a "b" é:!0',
      models: { big: { open: false, cost: { input: 20 } } },
    });
    for (const input of [3, 4]) {
      save('models.json', JSON.stringify(catalogueAt(input)));
      expect(await price()).toBe(input);
    }
    const env = { OPENCODE_MODELS_PATH: save('mine.json', JSON.stringify(catalogueAt(5))) };
    expect(await choose('one/big', { env })).toEqual(catalogueAt(5));
  });

  test('stays whole for an unknown model, and where it cannot be read as data', async () => {
    const { choose, install, save } = await createChooser();
    expect(await choose('one/big'), 'control').toBeDefined();
    for (const model of ['one/new', 'nobody/big']) expect(await choose(model)).toBeUndefined();
    expect(await choose('one/big', { config: { small_model: '{file:name}' } })).toBeUndefined();
    const damaged = save('models.json', '{"one":');
    expect(await choose('one/big')).toBeUndefined();
    rmSync(damaged);
    install(binaryWith('{one:{models:{big:{cost:price()}}}}'));
    expect(await choose('one/big')).toBeUndefined();
  });

  test('gives the real OpenCode the cost, limits and variants of the whole one', async () => {
    const bench = await createWorkbench();
    const options = { baseURL: `${bench.model.url}/v1`, apiKey: 'scripted' };
    bench.configure({ opencode: { enabled_providers: ['deepseek'], provider: { deepseek: { options } } } });
    const builtIn: any = await readBuiltInCatalogue(realpathSync(join(REAL_CLIS_BIN, 'opencode')));
    const hasEffort = (model) => model.reasoning_options?.some(({ values }) => values?.includes('high'));
    const { id } = Object.values<any>(builtIn.deepseek.models).find((model) => hasEffort(model) && !model.status);
    const model = `deepseek/${id}`;

    let trimmed;
    bench.model.play(() => {
      const file = readdirSync(bench.tmp, { recursive: true }).find((name) => String(name).endsWith('models.json'));
      if (file) trimmed = JSON.parse(readFileSync(join(bench.tmp, String(file)), 'utf8'));
      return { text: 'Done.' };
    });
    const hub = await bench.startHub();
    const result = await hub.call('agent_run', {
      agent: 'opencode',
      cwd: bench.repo,
      prompt: 'Go',
      model,
      effort: 'high',
    });
    expect(withModels(trimmed)).toEqual(['deepseek']);
    const args = ['run', '--format', 'json', '--title', 't', '-m', model, '--variant', 'high'];
    const { stdout } = await bench.runCli('opencode', args, { input: 'Go' });
    const { cost } = JSON.parse(stdout.split('\n').at(-1)!).part;
    expect(cost).toBeGreaterThan(0);
    expect(result.usage.costUsd).toBeCloseTo(cost, 9);
    const [through, byHand] = bench.model.turns.map(({ body }) => ({ ...body, messages: [], tools: [] }));
    expect(byHand).toMatchObject({ reasoning_effort: 'high', max_tokens: expect.any(Number) });
    expect(through).toEqual(byHand);

    const described = (env) => bench.runCli('opencode', ['models', '--verbose'], { env });
    const file = bench.write(join(bench.root, 'trimmed.json'), JSON.stringify(trimmed));
    const whole = (await described({})).stdout;
    expect(whole).toContain('"context"');
    expect((await described({ OPENCODE_MODELS_PATH: file })).stdout).toBe(whole);
  });
});
