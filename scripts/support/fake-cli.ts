import { join } from 'node:path';
import type { JsonObject } from '../../src/common/json.js';
import { PACKAGE_ROOT } from '../../src/package.js';

export const FAKE_CODEX: string = join(PACKAGE_ROOT, 'fixtures/fake-clis/codex.mjs');

/** The prompt that has the fake perform `steps`. */
export function fakePrompt(...steps: JsonObject[]): string {
  return JSON.stringify(steps);
}
