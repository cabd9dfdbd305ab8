import { expect, test } from 'vitest';
import { classifyFailure, namesFullDisk } from '../../src/common/classify-failure.js';
import { createOpenCodeParser } from '../../src/parsers/opencode.js';

test.each([
  ['Token refresh failed: 401', undefined, 'auth'],
  ['Token refresh failed: 400', undefined, 'auth'],
  ['Token refresh failed: 429', undefined, 'rate'],
  ['Token refresh failed: 503', undefined, 'network'],
  ['OAuth token has expired', undefined, 'auth'],
  ['Could not load AWS credentials', undefined, 'auth'],
  ['unexpected status 403 Forbidden: no access', undefined, 'auth'],
  ['Your subscription has ended', 403, 'auth'],
  ['Your credit balance is too low', 403, 'quota'],
  ['Your input was flagged by moderation', 403, undefined],
  ['error sending request: proxy answered status 403', undefined, 'network'],
  ['UNABLE_TO_VERIFY_LEAF_SIGNATURE', undefined, 'network'],
  ['Reconnecting... 2/5 (workspace routing discovery failed)', undefined, 'network'],
  ['The usage limit has been reached', undefined, 'quota'],
  ['Syntax error on line 403', undefined, undefined],
])('%s (%s) is %s', (text, status, kind) => {
  expect(classifyFailure({ text, status }).kind).toBe(kind);
});

test.each(['Disk quota exceeded (os error 122)', 'EDQUOT: quota exceeded, write', 'No space left on device'])(
  '"%s" is about the disk, and no limit of a provider',
  (text) => {
    expect([namesFullDisk(text), classifyFailure({ text }).kind]).toEqual([true, undefined]);
  },
);

test.each([
  ['The usage limit has been reached', true],
  ['You exceeded your current quota. Please retry in 5s.', undefined],
  ['Resource has been exhausted (e.g. check quota).', undefined],
  ['The usage limit has been reached. Try again in 20s.', undefined],
  ['Rate limit reached', undefined],
])("OpenCode's retry after %j tells whether the quota is spent", (said, quotaSpent) => {
  const [retry]: any[] = createOpenCodeParser().stderrLine!(
    `message="stream error" error.error="AI_APICallError: ${said}"`,
  );
  expect([retry.code, retry.quotaSpent]).toEqual(['rate_limited', quotaSpent]);
});
