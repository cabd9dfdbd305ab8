import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { KEEP_ALL_DAYS } from '../../src/config/agent-settings.js';
import { createHub } from '../../src/hub/hub.js';
import { lacks } from '../support/capabilities.js';

/** Below the home folder. */
const CONFIG_FOLDER =
  { darwin: 'Library/Preferences/local-agent-hub', win32: 'AppData/Roaming/local-agent-hub/Config' }[
    process.platform
  ] ?? '.config/local-agent-hub';

function hubWithConfig(make: (file: string) => void) {
  const home = mkdtempSync(join(tmpdir(), 'hub-config-'));
  onTestFinished(() => rmSync(home, { recursive: true }));
  mkdirSync(join(home, CONFIG_FOLDER), { recursive: true });
  make(join(home, CONFIG_FOLDER, 'config.toml'));
  return createHub({ HOME: home, USERPROFILE: home });
}

test.each([
  ['', 14],
  ['keep_days = 90', 90],
  ['keep_days = "90d"', KEEP_ALL_DAYS],
  ['keep_days = 90\nsandbox = required', KEEP_ALL_DAYS],
])('with %j records are kept for %i days', (text, days) => {
  expect(hubWithConfig((file) => writeFileSync(file, text)).settings.keepDays).toBe(days);
});

test.skipIf(lacks('symlinks'))('a config file that is a link to nothing refuses runs', () => {
  expect(hubWithConfig((file) => symlinkSync('gone.toml', file)).refusal?.message).toContain('a link to nothing');
});
