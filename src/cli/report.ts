import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { HubError, messageOf } from '../common/errors.js';
import { expandHome } from '../common/paths.js';
import { defineCommand, JSON_OPTION, recordsHub, usageError, type Command } from './command.js';
import { plain, print, printJson } from './output.js';
import { runIdFrom } from './run-options.js';

export const command: Command = defineCommand({
  usage: 'RUN --out FILE',
  summary: 'Write a run, a comparison, a review or a solve as one HTML page.',
  options: {
    out: { type: 'string', short: 'o', value: 'FILE', help: 'Where to write the page.' },
    notice: { type: 'string', value: 'TEXT', help: 'A banner at the top of the page.' },
    json: JSON_OPTION,
  },
  async run({ options, positionals, hub }) {
    const runId = runIdFrom(positionals);
    if (!options.out) throw usageError('Name the file to write with --out.');
    const [{ loadPage }, { renderPage }] = await Promise.all([
      import('../report/load-page.js'),
      import('../report/render-page.js'),
    ]);
    const page = await loadPage(recordsHub(hub), runId);
    const html = renderPage({ ...page, notice: [options.notice, page.notice].filter(Boolean).join(' ') });
    const file = resolve(expandHome(options.out));
    try {
      mkdirSync(dirname(file), { recursive: true });
      writeFileSync(file, html);
    } catch (error) {
      throw new HubError(
        'storage_failed',
        `The page could not be written: ${messageOf(error)}`,
        'Choose another --out.',
      );
    }
    if (options.json) printJson({ ok: true, file });
    else print(plain(file));
    return 0;
  },
});
