import { vi } from 'vitest';
import { printReply } from '../../src/cli/print-result.js';
import type { Hub } from '../../src/hub/hub.js';
import { loadPage } from '../../src/report/load-page.js';
import { renderPage } from '../../src/report/render-page.js';
import { findRun } from '../../src/workflows/history/lookup.js';
import { stateOf } from '../../src/workflows/history/views.js';

/** What `print` writes to stdout and stderr together. */
export async function captured(print: () => unknown): Promise<string> {
  let text = '';
  const spies = [process.stdout, process.stderr].map((stream) =>
    vi.spyOn(stream, 'write').mockImplementation((chunk) => Boolean((text += String(chunk)))),
  );
  try {
    await print();
  } finally {
    for (const spy of spies) spy.mockRestore();
  }
  return text;
}

/** What `show` prints of a stored run into a pipe, and the text of its page. */
export async function shown(hub: Hub, runId: string) {
  const state = await stateOf(hub, await findRun(hub, runId));
  const page = renderPage(await loadPage(hub, runId)).replace(/<[^>]*>/g, '');
  return { terminal: await captured(() => printReply(hub, state)), page };
}
