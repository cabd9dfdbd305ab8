import type { Failure } from '../common/errors.js';

/** Cancelling a workflow cancels each member. A person needs to read that once, and not again for each of them. */
export function repeatsCancellation(ofMember: Failure | undefined, ofWorkflow: Failure | undefined): boolean {
  return ofMember?.code === 'cancelled' && ofWorkflow?.code === 'cancelled';
}
