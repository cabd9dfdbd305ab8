import { readFileSync } from 'node:fs';
import type { Plugin } from 'esbuild';

/** A top-level declaration ends on its first line, or on the next one that is not indented. */
const SCHEMA = /^const (\w+Schema) = (.*|[^]*?^\S.*);$/gm;

/** The MCP SDK builds every schema of the protocol when it loads. Marked pure, those that nothing uses are left out. */
export const dropUnusedSchemas: Plugin = {
  name: 'drop-unused-schemas',
  setup(build) {
    build.onLoad({ filter: /@modelcontextprotocol[\\/]core[\\/]dist[\\/]schemas-[\w-]+\.mjs$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace(SCHEMA, 'const $1 = /* @__PURE__ */ (() => $2)();'),
    }));
  },
};
