// Entry of the process that cleans up after a hub that died. See process/watchdog.ts.
import { parseJson } from './common/json.js';
import { cleanUp, type Leftovers } from './process/cleanup.js';
import { readLines } from './process/lines.js';
import { recoverAfterDeath } from './workspaces/apply/recover.js';

let last: unknown = [];
await readLines(process.stdin, { onLine: (line) => (last = parseJson(line) ?? last) });
const leftovers = last as Leftovers[];
await cleanUp(leftovers);
for (const { journal } of leftovers) if (journal) await recoverAfterDeath(journal.stateDir, journal.id);
