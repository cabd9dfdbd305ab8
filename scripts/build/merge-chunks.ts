// esbuild makes a chunk for each set of dynamic imports that share code, even where that code is always loaded before
// them. Node takes about a millisecond for each file, so Rollup, which knows what is loaded already, groups the chunks anew.
import { isBuiltin } from 'node:module';
import { basename } from 'node:path';
import type { Plugin } from 'esbuild';
import { rollup } from 'rollup';

/** Writes the output in esbuild's place, with `banner` at the top of each file. */
export function mergeChunks(banner: string): Plugin {
  return {
    name: 'merge-chunks',
    setup(build) {
      build.initialOptions.write = false;
      build.onEnd(async ({ outputFiles = [], errors }) => {
        if (errors.length > 0) return;
        const files = new Map(outputFiles.map(({ path, text }) => [basename(path), text]));
        const bundle = await rollup({
          input: 'index.js',
          external: isBuiltin,
          treeshake: false,
          onwarn: (warning, warn) => warning.code !== 'UNUSED_EXTERNAL_IMPORT' && warn(warning),
          // No chunk may import the entry, whose name stays the same in the next build.
          preserveEntrySignatures: 'strict',
          plugins: [{ name: 'esbuild-output', resolveId: (path) => basename(path), load: (name) => files.get(name) }],
        });
        await bundle.write({
          dir: build.initialOptions.outdir,
          banner,
          hoistTransitiveImports: false,
          chunkFileNames: 'chunk-[hash].js',
        });
      });
    },
  };
}
