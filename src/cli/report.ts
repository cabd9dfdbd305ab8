import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { HubError, messageOf } from '../common/errors.js';
import { writePrivateFile } from '../common/files.js';
import { expandHome } from '../common/paths.js';
import { runFolder } from '../records/store.js';
import { defineCommand, JSON_OPTION, recordsHub, usageError, type Command } from './command.js';
import { openInBrowser } from './open-in-browser.js';
import { paint, plain, print, printError, printJson } from './output.js';
import { resolveRun } from './resolve-run.js';
import { runNameFrom } from './run-options.js';

export const command: Command = defineCommand({
  usage: 'RUN',
  summary: 'Write a run, a comparison, a review or a solve as one HTML page.',
  options: {
    out: {
      type: 'string',
      short: 'o',
      value: 'FILE',
      help: "Where to write the page. By default beside the run's record, with which it is removed.",
    },
    open: { type: 'boolean', help: 'Open the page in your browser.' },
    notice: { type: 'string', value: 'TEXT', help: 'A banner at the top of the page.' },
    json: JSON_OPTION,
  },
  async run({ options, positionals, hub: shared }) {
    if (options.out === '') throw usageError('--out is empty. Name a file, or leave it out.');
    const hub = recordsHub(shared);
    const runId = await resolveRun(hub, runNameFrom(positionals));
    const [{ loadPage }, { renderPage }] = await Promise.all([
      import('../report/load-page.js'),
      import('../report/render-page.js'),
    ]);
    const page = await loadPage(hub, runId);
    const html = renderPage({ ...page, notice: [options.notice, page.notice].filter(Boolean).join(' ') });
    const file = resolve(expandHome(options.out ?? join(runFolder(hub.settings.stateDir, runId), 'report.html')));
    try {
      if (options.out === undefined) writePrivateFile(file, html);
      else {
        mkdirSync(dirname(file), { recursive: true });
        writeFileSync(file, html);
      }
    } catch (error) {
      throw new HubError(
        'storage_failed',
        `The page could not be written: ${messageOf(error)}`,
        'Name another file with --out.',
      );
    }
    const problem = options.open ? await openInBrowser(file, hub.env) : undefined;
    if (options.json) printJson({ ok: true, file, opened: options.open && problem === undefined });
    else print(plain(file));
    if (problem)
      printError(
        paint(
          'yellow',
          `It was not opened: ${problem}.\nOpen the file yourself, or name a browser in BROWSER.`,
          process.stderr,
        ),
      );
    return 0;
  },
});
