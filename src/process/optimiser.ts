import { setFlagsFromString } from 'node:v8';

// Building the protocol's schemas wakes V8's optimising compiler, which then holds 5 MB in a hub that may never be
// called. So the entry imports this module first, and the compiler stays off until there is work.
setFlagsFromString('--no-opt');

export function enableOptimiser(): void {
  setFlagsFromString('--opt');
}
