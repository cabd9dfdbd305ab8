/** A larger file is neither diffed nor searched for a quote. */
export const MAX_FILE_BYTES = 4_000_000;
/** The most that one step of a review reads from git. */
const MAX_TOTAL_BYTES = 48_000_000;

/** Those of `items`, taken in order, whose blobs are small enough to read. */
export function withinReadBudget<Item>(
  items: readonly Item[],
  sizesOf: (item: Item) => number[],
  maxBytesOf: (item: Item) => number = () => MAX_FILE_BYTES,
): Item[] {
  let total = 0;
  return items.filter((item) => {
    const sizes = sizesOf(item);
    const withItem = sizes.reduce((sum, size) => sum + size, total);
    if (withItem > MAX_TOTAL_BYTES || sizes.some((size) => size > maxBytesOf(item))) return false;
    total = withItem;
    return true;
  });
}
