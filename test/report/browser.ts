import { pathToFileURL } from 'node:url';
import { chromium, type BrowserContextOptions } from 'playwright-core';
import { findProgram, pathFolders } from '../../src/process/find-program.js';

/** Where macOS and Windows have Chrome, which is not on PATH there. */
const CHROME_FOLDERS = ['/Applications/Google Chrome.app/Contents/MacOS', 'C:/Program Files/Google/Chrome/Application'];

export const CHROMIUM = ['chromium', 'chromium-browser', 'google-chrome', 'Google Chrome', 'chrome']
  .map((name) => findProgram(name, [...pathFolders(process.env), ...CHROME_FOLDERS]))
  .find(Boolean);

const QUIET = ['gpu', 'quic', 'background-networking', 'component-update', 'sync'].map((name) => `--disable-${name}`);

export async function startBrowser() {
  const browser = await chromium.launch({
    executablePath: CHROMIUM,
    args: [...QUIET, '--no-first-run', '--disable-lcd-text'],
  });
  return {
    close: () => browser.close(),
    /** Opens a file. `requests` is everything else that the page asked for; none of it is let through. */
    async open(file: string, options: BrowserContextOptions = {}) {
      const page = await browser.newPage(options);
      const url = pathToFileURL(file).href;
      const requests: string[] = [];
      await page.route(
        (target) => target.href !== url,
        (route) => (requests.push(route.request().url()), route.abort()),
      );
      await page.goto(url);
      return { page, requests };
    },
  };
}

/** Markup that sets `window.ran` or asks `origin` for something, wherever a page takes it for HTML or Markdown. */
export function activeText(origin: string) {
  return [
    `<script>window.ran = true</script> <img src="${origin}/img" onerror="window.ran = true">`,
    `</title></style></pre></div>"'><svg onload="window.ran = true"></svg><iframe src="${origin}/frame"></iframe>`,
    `![picture](${origin}/markdown) [script](javascript:window.ran=true) [file](/src/a.js) [title](${origin} "\\" onclick=\\"x")`,
    '```"><script>window.ran = true</script>\n<b>in a fence</b>\n```',
  ].join('\n\n');
}

export const ACTIVE_ELEMENTS = 'body :is(script, img, svg, iframe, form, object, link, style, [onclick], [onerror])';
