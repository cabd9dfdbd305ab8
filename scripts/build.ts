import { rmSync } from 'node:fs';
import { build, context, type BuildOptions } from 'esbuild';
import { licenses } from './licenses.js';

const options: BuildOptions = {
  entryPoints: ['src/index.ts', 'src/worker.ts', 'src/watchdog.ts'],
  outdir: 'dist',
  bundle: true,
  splitting: true,
  minify: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.18',
  mainFields: ['module', 'main'],
  // Bundled CommonJS packages require Node's built-in modules.
  banner: {
    js: "import{createRequire as __createRequire}from'node:module';const require=__createRequire(import.meta.url);",
  },
  define: { __filename: 'import.meta.url' },
  plugins: [licenses],
  logLevel: 'warning',
};

/** OpenCode loads a copy of its plugin, which therefore shares no chunk with the rest. */
const guard: BuildOptions = {
  ...options,
  entryPoints: ['src/opencode-guard.ts'],
  splitting: false,
  banner: {},
  plugins: [],
};

rmSync('dist', { recursive: true, force: true });
for (const target of [options, guard]) {
  if (process.argv.includes('--watch')) await (await context({ ...target, minify: false, logLevel: 'info' })).watch();
  else await build(target);
}
