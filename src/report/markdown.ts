import MarkdownIt from 'markdown-it';
import { Markup, markup } from './markup.js';

/** A longer text is shown as it was written, which bounds the time that a page takes. */
const MAX_MARKDOWN_CHARS = 300_000;
/** The page's own headings take the levels above this. */
const TOP_HEADING = 4;

// Raw HTML stays text. An image would be a network request, so it is left to read as a link.
const parser = new MarkdownIt({ html: false }).disable('image');

parser.core.ruler.push('fit_into_page', ({ tokens }) => {
  for (const token of tokens) {
    if (token.type.startsWith('heading_')) token.tag = `h${Math.min(Number(token.tag[1]) + TOP_HEADING - 1, 6)}`;
    for (const link of token.children?.filter(({ type }) => type === 'link_open') ?? []) {
      const target = String(link.attrGet('href'));
      link.attrs = [['title', target]];
      // Agents link to files on their own machine, and `//host` would open a network share.
      if (/^https?:\/\//i.test(target)) link.attrs.push(['href', target], ['rel', 'noopener noreferrer']);
    }
  }
});

export function renderMarkdown(text: string): Markup {
  const body = text.length > MAX_MARKDOWN_CHARS ? markup`<pre>${text}</pre>` : new Markup(parser.render(text));
  return markup`<div class="prose">${body}</div>`;
}

/** For a title: code spans and emphasis, but no blocks. */
export function renderInlineMarkdown(text: string): Markup {
  return new Markup(parser.renderInline(text));
}
