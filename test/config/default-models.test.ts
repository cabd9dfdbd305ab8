import { expect, test } from 'vitest';
import { DEFAULT_EMBED_MODEL, DEFAULT_OPENROUTER_PANEL } from '../../src/config/panel-settings.js';
import { createWorkbench } from '../support/workbench.js';

test("the pinned OpenCode's catalogue lists each default model, and not as deprecated", async () => {
  const bench = await createWorkbench();
  const provider = { openrouter: { options: { apiKey: 'none' } }, openai: { options: { apiKey: 'none' } } };
  bench.write('../home/.config/opencode/opencode.json', JSON.stringify({ provider }));
  const listed = (await bench.runCli('opencode', ['models'])).stdout.split(/\r?\n/);
  const defaults = [...DEFAULT_OPENROUTER_PANEL.map((id) => `openrouter/${id}`), DEFAULT_EMBED_MODEL];
  expect(defaults.filter((id) => !listed.includes(id))).toEqual([]);
  // The catalogue has this one as deprecated.
  expect(listed).not.toContain('openrouter/google/gemini-2.5-flash-lite');
});
