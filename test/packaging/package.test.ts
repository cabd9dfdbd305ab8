import { readdirSync, readFileSync } from 'node:fs';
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

test('the code that every terminal command loads first holds no MCP server', () => {
  const holdsServer = (name: string) => read(`dist/${name}`).includes('notifications/initialized');
  const loaded = new Set(['index.js']);
  for (const name of loaded)
    for (const [, chunk] of read(`dist/${name}`).matchAll(/^import [^;]*'\.\/(.*)';$/gm)) loaded.add(chunk!);
  expect(loaded.size).toBeGreaterThan(1);
  expect([...loaded].filter(holdsServer)).toEqual([]);
  expect(readdirSync(join(PACKAGE_ROOT, 'dist')).some(holdsServer), 'control').toBe(true);
});

test("the plugin has the package's version, which is how Claude Code notices an upgrade", () => {
  expect(JSON.parse(read('plugin/.claude-plugin/plugin.json')).version).toBe(VERSION);
});
