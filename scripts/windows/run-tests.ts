import { cpSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { build } from 'esbuild';
import { execa } from 'execa';
import { listDirectory } from '../../src/common/files.js';
import { PACKAGE_ROOT } from '../../src/package.js';
import { runNode } from './prefix.js';
import { onHost } from './wine.js';

const HUB_FOLDER = 'C:\\hub';
const TESTS = join(PACKAGE_ROOT, 'test', 'windows');
const SUFFIX = '.wine.ts';

/**
 * Builds the hub, copies it to drive C: and runs the tests there, under Windows Node's own test runner.
 * An argument that starts with a dash goes to that runner, and any other chooses test files by their name.
 */
export async function runTests(args: string[]): Promise<number> {
  const flags = args.filter((arg) => arg.startsWith('-'));
  const wanted = args.filter((arg) => !flags.includes(arg));
  const names = listDirectory(TESTS).filter(
    (name) => name.endsWith(SUFFIX) && (wanted.length === 0 || wanted.some((part) => name.includes(part))),
  );
  if (names.length === 0) throw new Error(`No file in test/windows is named like ${wanted.join(' or ')}.`);

  await execa('npm', ['run', '--silent', 'build'], { cwd: PACKAGE_ROOT, stdio: 'inherit' });
  const hub = onHost(HUB_FOLDER);
  rmSync(hub, { recursive: true, force: true });
  for (const path of ['dist', 'package.json', 'test/windows/lingering-cli.mjs'])
    cpSync(join(PACKAGE_ROOT, path), join(hub, path), { recursive: true });
  await build({
    stdin: { contents: names.map((name) => `import './${name}';`).join('\n'), resolveDir: TESTS },
    // One level below the root, where the package's own modules expect to be.
    outfile: join(hub, 'tests', 'all.js'),
    bundle: true,
    format: 'esm',
    platform: 'node',
    mainFields: ['module', 'main'],
    sourcemap: 'inline',
    // Bundled CommonJS packages require Node's built-in modules.
    banner: { js: "const require = (await import('node:module')).createRequire(import.meta.url);" },
    logLevel: 'warning',
  });
  return runNode(['--enable-source-maps', '--test-reporter=spec', ...flags, `${HUB_FOLDER}\\tests\\all.js`], hub);
}
