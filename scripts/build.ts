import { rmSync } from 'node:fs';
import { build, context, type BuildOptions } from 'esbuild';
import { licenses } from './build/licenses.js';
import { mergeChunks } from './build/merge-chunks.js';

/** Bundled CommonJS packages require Node's built-in modules. */
const DEFINE_REQUIRE =
  "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);";

const shared: BuildOptions = {
  outdir: 'dist',
  bundle: true,
  minify: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.18',
  mainFields: ['module', 'main'],
  define: { __filename: 'import.meta.url' },
  logLevel: 'warning',
};

const targets: BuildOptions[] = [
  { ...shared, entryPoints: ['src/index.ts'], splitting: true, plugins: [mergeChunks(DEFINE_REQUIRE), licenses] },
  // Each of these is one whole file: OpenCode loads a copy of its plugin, and a job outlives an upgrade of the hub.
  {
    ...shared,
    entryPoints: ['src/worker.ts', 'src/watchdog.ts', 'src/opencode-guard.ts'],
    banner: { js: DEFINE_REQUIRE },
    // ACP's SDK is loaded late and imports `zod/v4`. Under two names, esbuild would leave zod uninitialised until then.
    alias: { 'zod/v4': 'zod' },
  },
];

rmSync('dist', { recursive: true, force: true });
for (const target of targets) {
  if (process.argv.includes('--watch')) await (await context({ ...target, minify: false, logLevel: 'info' })).watch();
  else await build(target);
}
