import MarkdownIt, { type Token } from 'markdown-it';
import stringWidth from 'string-width';
import { table, wrapLines } from '../columns.js';
import { hasColours, paint, plain, type Style } from '../output.js';
import { diffPainter } from './diff.js';
import { renderInline } from './inline.js';

/** A longer text is shown as it was written, which bounds the time that it takes. */
const MAX_MARKDOWN_CHARS = 300_000;
/** The parser drops what is nested more deeply than 100 levels. */
const MAX_LEVEL = 40;
const MIN_WIDTH = 20;
const RULE_CHARS = 40;

// HTML, images and link definitions stay text, so that nothing of an answer is hidden.
const parser = new MarkdownIt({ html: false }).disable(['image', 'reference']);

interface Block {
  token: Token;
  children: Block[];
}

/** Markdown for a terminal that is `width` columns wide. The only escape sequences in it are the hub's own. */
export function renderMarkdown(markdown: string, width: number): string {
  const text = plain(markdown);
  const tokens = text.length > MAX_MARKDOWN_CHARS ? [] : parser.parse(text, {});
  if (tokens.length === 0 || tokens.some(({ level }) => level > MAX_LEVEL)) return text;
  return renderBlocks(nest(tokens), width).join('\n');
}

function nest(tokens: Token[]): Block[] {
  const top: Block[] = [];
  const open = [top];
  for (const token of tokens) {
    const block: Block = { token, children: [] };
    if (token.nesting < 0) open.pop();
    else open.at(-1)?.push(block);
    if (token.nesting > 0) open.push(block.children);
  }
  return top;
}

/** The parser marks the paragraphs of a list without blank lines as hidden. */
function renderBlocks(blocks: Block[], width: number): string[] {
  return blocks.flatMap((block, index) => [
    ...(index === 0 || blocks[index - 1]?.token.hidden ? [] : ['']),
    ...renderBlock(block, Math.max(width, MIN_WIDTH)),
  ]);
}

function renderBlock(block: Block, width: number): string[] {
  const { token, children } = block;
  switch (token.type) {
    case 'heading_open': {
      const styles: Style[] = token.tag <= 'h2' ? ['bold', 'underline'] : ['bold'];
      return wrapLines((hasColours() ? '' : `${'#'.repeat(Number(token.tag[1]))} `) + textOf(block, styles), width);
    }
    case 'blockquote_open':
      return renderBlocks(children, width - 2).map((line) => `${paint('dim', '│')} ${line}`.trimEnd());
    case 'bullet_list_open':
    case 'ordered_list_open':
      return children.flatMap((item) => renderItem(item, width));
    case 'fence':
    case 'code_block':
      return renderCode(token);
    case 'table_open':
      return renderTable(
        children.flatMap((part) => part.children),
        width,
      );
    case 'hr':
      return [paint('dim', '─'.repeat(Math.min(width, RULE_CHARS)))];
    default:
      return wrapLines(textOf(block), width);
  }
}

function textOf({ children }: Block, styles?: Style[]): string {
  return renderInline(children[0]?.token.children ?? [], styles);
}

function renderItem({ token, children }: Block, width: number): string[] {
  const marker = token.info ? `${token.info}${token.markup} ` : '• ';
  const [first = '', ...rest] = renderBlocks(children, width - marker.length);
  return [marker + first, ...rest.map((line) => line && ' '.repeat(marker.length) + line)];
}

/** Code is not wrapped, so that it can be copied. */
function renderCode({ content, info }: Token): string[] {
  const code = content.replace(/\n$/, '');
  const isDiff = /^(?:diff|patch)\b/.test(info) || /^(?:diff --git |@@ -\d)/.test(code);
  const lines = isDiff ? diffPainter()(code).split('\n') : code.split('\n').map((line) => paint('cyan', line));
  return lines.map((line) => line && `  ${line}`);
}

/** A table that is too wide becomes one group of lines for each row. */
function renderTable(rows: Block[], width: number): string[] {
  const cells = rows.map(({ children }, index) => children.map((cell) => textOf(cell, index === 0 ? ['bold'] : [])));
  const lines = table(cells, width).split('\n');
  const [titles = [], ...body] = cells;
  if (body.length === 0 || lines.every((line) => stringWidth(line) <= width)) return lines;
  const groups = body.map((row) => row.map((cell, column) => `${titles[column] ?? ''}: ${cell}`).join('\n'));
  return wrapLines(groups.join('\n\n'), width);
}
