import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { KEEP_ALL_DAYS } from '../../src/config/agent-settings.js';
import { createHub } from '../../src/hub/hub.js';

function hubWithConfig(make: (file: string) => void) {
  const home = mkdtempSync(join(tmpdir(), 'hub-config-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  mkdirSync(join(home, 'local-agent-hub'));
  make(join(home, 'local-agent-hub', 'config.toml'));
  return createHub({ HOME: home, XDG_CONFIG_HOME: home });
}

test.runIf(process.platform === 'linux').each([
  ['', 14],
  ['keep_days = 90', 90],
  ['keep_days = "90d"', KEEP_ALL_DAYS],
  ['keep_days = 90\nsandbox = required', KEEP_ALL_DAYS],
])('with %j records are kept for %i days', (text, days) => {
  expect(hubWithConfig((file) => writeFileSync(file, text)).settings.keepDays).toBe(days);
});

test.runIf(process.platform === 'linux')('a config file that is a link to nothing refuses runs', () => {
  expect(hubWithConfig((file) => symlinkSync('gone.toml', file)).refusal?.message).toContain('a link to nothing');
});
