import { dirname, resolve } from 'node:path';
import type { Plugin } from 'esbuild';

const NAMESPACE = 'lazy';

/**
 * esbuild makes a chunk for each set of entries that share code, which would cut what start-up loads into two dozen
 * files. Having every lazy import of ours depend on all of it keeps it in one.
 */
export function oneStartupChunk(startupModules: string[]): Plugin {
  return {
    name: 'one-startup-chunk',
    setup(build) {
      build.onResolve({ filter: /^\./ }, ({ kind, importer, resolveDir, path }) =>
        kind === 'dynamic-import' && !importer.includes('node_modules')
          ? { namespace: NAMESPACE, path: resolve(resolveDir, path) }
          : undefined,
      );
      build.onLoad({ filter: /./, namespace: NAMESPACE }, ({ path }) => {
        const imports = startupModules.map((module) => `import ${JSON.stringify(resolve(module))};`);
        return { contents: `${imports.join('')}export * from ${JSON.stringify(path)};`, resolveDir: dirname(path) };
      });
    },
  };
}
