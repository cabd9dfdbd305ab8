import { defineConfig } from 'vitest/config';
import { LongestFirst } from './test/support/longest-first.js';

/** Tests that need no build, no real CLI and no browser. A test that is not listed here belongs to the other tier. */
const QUICK = [
  'test/{common,parsers,policy,providers,workflows}/**/*.test.ts',
  'test/advice/setup.test.ts',
  'test/agents/codex-windows.test.ts',
  'test/cli/setup/edits.test.ts',
  'test/config/{user-config,project-config,keep-days}.test.ts',
  'test/demo/{audit,verification}.test.ts',
  'test/process/keeper.test.ts',
  'test/review/{answer,change,citations,formats,locate-quote,markdown-text,merge}.test.ts',
  'test/runs/stop-timers.test.ts',
  'test/sign-in/rule.test.ts',
  'test/tools/progress.test.ts',
];

export default defineConfig({
  test: {
    // Most tests start real CLIs, which are slow to start and use a whole core each.
    testTimeout: 180_000,
    hookTimeout: 180_000,
    maxWorkers: 2,
    sequence: { sequencer: LongestFirst },
    projects: [
      { extends: true, test: { name: 'quick', include: QUICK } },
      {
        extends: true,
        test: {
          name: 'built',
          include: ['test/**/*.test.ts'],
          exclude: QUICK,
          globalSetup: 'test/support/global-setup.ts',
        },
      },
    ],
  },
});
