import type { Token } from 'markdown-it';
import { hasColours, paint, type Style } from '../output.js';

const STYLES: Record<string, Style> = { strong: 'bold', em: 'italic', s: 'strike', a: 'underline' };

/** The text of a paragraph, a heading or a cell. Each piece goes through `paint`, since an entity can spell a control. */
export function renderInline(tokens: Token[], outer: Style[] = []): string {
  const styles = [...outer];
  let target = '';
  const render = (token: Token): string => {
    const { type, tag, nesting, markup, content } = token;
    if (type === 'softbreak' || type === 'hardbreak') return '\n';
    if (type === 'code_inline') return paint([...styles, 'cyan'], hasColours() ? content : markup + content + markup);
    const style = STYLES[tag];
    if (style === undefined) return paint(styles, content);
    // Underscores are more often those of a name, such as __init__, and struck text must not read as valid.
    if (markup.startsWith('_') || (tag === 's' && !hasColours())) return paint(styles, markup);
    if (nesting > 0) styles.push(style);
    else styles.pop();
    if (type === 'link_open') target = String(token.attrGet('href'));
    // A link's words could hide where it leads.
    return type === 'link_close' && markup !== 'autolink' ? ` ${paint('dim', `(${target})`)}` : '';
  };
  return tokens.map(render).join('');
}
