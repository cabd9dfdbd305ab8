// Installs the hub in each way that the docs offer, outside the checkout, and has each copy run a comparison with the
// real CLIs against a scripted model. The git URL names this repository, so it sees only what is committed.
import assert from 'node:assert/strict';
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { execa } from 'execa';
import { readJson } from '../src/common/files.js';
import { asArray, asObject } from '../src/common/json.js';
import { NAME, PACKAGE_ROOT } from '../src/package.js';
import { installRealClis } from './real-clis.js';
import { createStage } from './support/stage.js';

const AGENTS = ['codex', 'opencode'];
const SHIPPED = /^(?:dist\/|plugin\/|\.claude-plugin\/|(?:package\.json|README\.md|LICENSE)$)/;

/** Each installs `source` under `folder`, and gives the path of the command. */
const WAYS: Record<string, (source: string, folder: string) => Promise<string>> = {
  async global(source, folder) {
    // The second time is an upgrade, which meets what the first left behind.
    for (let round = 0; round < 2; round++) await npm(folder, 'install', '--global', '--prefix', folder, source);
    return join(folder, 'bin', NAME);
  },
  async local(source, folder) {
    writeFileSync(join(folder, 'package.json'), '{ "private": true }');
    await npm(folder, 'install', source);
    return join(folder, 'node_modules', '.bin', NAME);
  },
  async npx(source, folder) {
    const exec = ['exec', '--yes', '--cache', join(folder, 'cache'), '--package', source];
    assert.match(await npm(folder, ...exec, '--', NAME, '--version'), /^\d+\.\d+\.\d+$/);
    return npm(folder, ...exec, '--call', `command -v ${NAME}`);
  },
};

await installRealClis();
const stage = await createStage();
try {
  const commit = (await execa('git', ['rev-parse', 'HEAD'], { cwd: PACKAGE_ROOT })).stdout;
  const sources = {
    tarball: await pack(),
    git: `git+${pathToFileURL(PACKAGE_ROOT).href.replace(/\/$/, '')}#${commit}`,
  };
  for (const [kind, source] of Object.entries(sources)) {
    for (const [way, install] of Object.entries(WAYS)) {
      const folder = join(stage.root, `${kind}-${way}`);
      mkdirSync(folder);
      const command = await install(source, folder);
      await compare([command]);
      await checkSetup(command, way === 'global' ? undefined : folder);
      console.log(`ok  ${kind}, ${way}: compared ${AGENTS.join(' and ')}, directly and as setup registered it`);
    }
  }
} finally {
  await stage.close();
}

async function pack(): Promise<string> {
  const packed = await npm(PACKAGE_ROOT, 'pack', '--json', '--pack-destination', stage.root);
  const { filename, files, size } = asObject(asArray(JSON.parse(packed))[0]);
  const paths = asArray(files).map((file) => String(asObject(file).path));
  assert.deepEqual(
    paths.filter((path) => !SHIPPED.test(path)),
    [],
  );
  assert.ok(paths.includes('dist/THIRD_PARTY_LICENSES.txt') && paths.includes('plugin/.claude-plugin/plugin.json'));
  console.log(`ok  packed ${paths.length} files, ${Math.round(Number(size) / 1000)} kB`);
  return join(stage.root, String(filename));
}

async function compare(command: string[]): Promise<void> {
  for (const agent of AGENTS) stage.model.play(agent, [{ text: `Scripted answer of ${agent}.` }]);
  const result = asObject(
    JSON.parse(await onStage([...command, 'compare', 'What is here?', '--agents', AGENTS.join(','), '--json'])),
  );
  const answers = asArray(result.results).map((run) => asObject(asObject(run).result).finalMessage);
  assert.deepEqual(
    answers,
    AGENTS.map((agent) => `Scripted answer of ${agent}.`),
  );
}

/** What setup registers must still work once a project's `node_modules` or npx's cache is gone. */
async function checkSetup(command: string, passingFolder: string | undefined): Promise<void> {
  await onStage([command, 'setup', 'opencode', '--root', stage.repo]);
  if (passingFolder) rmSync(passingFolder, { recursive: true });
  const { mcp } = asObject(readJson(join(stage.home, '.config', 'opencode', 'opencode.json')));
  const registered = asArray(asObject(asObject(mcp)[NAME]).command).map(String);
  assert.ok(registered.every(existsSync) && !registered.some((path) => path.startsWith(PACKAGE_ROOT)));
  await compare(registered);
  await onStage([...registered, 'setup', 'opencode', '--remove']);
  rmSync(join(stage.home, '.local', 'share', NAME), { recursive: true, force: true });
}

async function onStage([file = '', ...args]: string[]): Promise<string> {
  return (await execa(file, args, { cwd: stage.repo, env: stage.env, extendEnv: false, stdin: 'ignore' })).stdout;
}

/** npm keeps the caller's registry, and loses what `npm run` says about this package. */
async function npm(cwd: string, ...args: string[]): Promise<string> {
  const own = /^npm_(?:package_|lifecycle_|config_(?:local_|global_)?prefix)/i;
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => !own.test(name)));
  return (await execa('npm', args, { cwd, env, extendEnv: false, stdin: 'ignore' })).stdout;
}
