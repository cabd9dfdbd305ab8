import { join } from 'node:path';
import type { Workbench } from '../support/workbench.js';
import { commitAll } from './inspect.js';

const CART = `import { findCoupon } from './coupons.js';

export function total(items, code) {
  let sum = 0;
  for (const item of items) {
    sum += item.price * item.quantity;
  }
  return sum;
}
`;

const CHANGED_CART = `import { findCoupon } from './coupons.js';

export function total(items, code) {
  let sum = 0;
  for (let i = 0; i <= items.length; i++) {
    sum += items[i].price * items[i].quantity;
  }
  const coupon = findCoupon(code);
  return coupon ? sum - coupon.amount : sum;
}
`;

const COUPONS = `import { db } from './db.js';

export function findCoupon(code) {
  return db.get(\`SELECT * FROM coupons WHERE code = '\${code}'\`);
}
`;

/** For a hub whose scripted model plays only reviewers. */
export const UNEXAMINED = { AGENT_REVIEW_VERIFY: 'none' };

/** Scripted reviews: one finding is shared, one line number is wrong and one file is invented. */
export const ANSWERS = {
  codex: {
    verdict: 'request_changes',
    summary: 'The new loop in `total` throws for every cart, and the coupon lookup puts user input into SQL.',
    findings: [
      {
        file: 'src/cart.js',
        line: 5,
        quote: 'for (let i = 0; i <= items.length; i++) {',
        severity: 'high',
        title: 'Off-by-one in the loop bound',
        detail: 'The last pass reads `items[items.length]`, so `.price` throws on every call.',
      },
      {
        file: 'src/coupons.js',
        line: 12,
        quote: "WHERE code = '${code}'",
        severity: 'critical',
        title: 'SQL injection through the coupon code',
        detail: 'The customer types `code`, and it goes into the query unescaped. Pass it as a bound parameter.',
      },
    ],
  },
  opencode: {
    verdict: 'request_changes',
    summary: 'Coupons are applied, but `total` now reads past the end of `items`. **Fix that before merging.**',
    findings: [
      {
        file: 'src/checkout.js',
        line: 31,
        quote: 'await charge(total(cart));',
        severity: 'low',
        title: 'Checkout does not pass the coupon code',
        detail: 'The discount is never applied to the charge.',
      },
      {
        file: 'src/cart.js',
        line: 5,
        quote: 'i <= items.length',
        severity: 'high',
        title: 'Loop reads past the end of the array',
        detail: 'The index goes one too far. Use `<`, or go back to `for...of`.',
      },
    ],
  },
};

/** A repository with an edited file, an untracked one and a file of secrets. */
export function dirtyShop(bench: Workbench) {
  bench.write('src/cart.js', CART);
  commitAll(bench);
  bench.write('src/cart.js', CHANGED_CART);
  bench.write('src/coupons.js', COUPONS);
  bench.write('.env', 'DATABASE_HOST=private-host\n');
}

/** Each reviewer reads a file and then answers: one bare, one in a fence amid prose. */
export function scriptReviewers(bench: Workbench) {
  const read = { read: join(bench.repo, 'src/cart.js') };
  bench.model.play('codex', [
    { ...read, commentary: 'I will read the cart first.' },
    { text: JSON.stringify(ANSWERS.codex) },
  ]);
  const fenced = `Here is my review.\n\n\`\`\`json\n${JSON.stringify(ANSWERS.opencode, null, 2)}\n\`\`\`\nThat is all.`;
  bench.model.play('opencode', [read, { text: fenced }]);
}
