import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PACKAGE_ROOT, VERSION } from '../../src/package.js';

const read = (file: string) => readFileSync(join(PACKAGE_ROOT, file), 'utf8');

test('the bundle carries the licence of each package in it, those inside the SDK too, and of no other', () => {
  const notices = read('dist/THIRD_PARTY_LICENSES.txt');
  const insideSdk = ['content-type', 'ajv', 'ajv-formats', 'fast-deep-equal', 'fast-uri', 'json-schema-traverse'];
  for (const name of ['zod', '@modelcontextprotocol/server', 'cors', ...insideSdk])
    expect(notices).toContain(read(`node_modules/${name}/LICENSE`).trim());
  expect(notices).not.toMatch(/^(?:vitest|esbuild|express) \(/m);
});

test("the plugin has the package's version, which is how Claude Code notices an upgrade", () => {
  expect(JSON.parse(read('plugin/.claude-plugin/plugin.json')).version).toBe(VERSION);
});
