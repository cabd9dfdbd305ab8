import { text } from 'node:stream/consumers';
import * as z from 'zod';
import { HubError } from '../common/errors.js';
import { parseJson } from '../common/json.js';
import type { AgentSettings } from '../config/agent-settings.js';
import type { Hub } from '../hub/hub.js';
import { assertNotNested } from '../policy/recursion.js';
import { assertBuildInPlace, ownBuild } from '../process/installed-build.js';
import { startEntry } from '../process/start-entry.js';
import { RunStatus } from '../records/schemas.js';
import { Outcome, type Call } from './registry.js';

/** What a worker reads from its stdin. The prompt never touches the disk unredacted. */
export interface Job {
  kind: string;
  request: object;
  settings: AgentSettings;
  /** The digest of the hub's build, which must be the worker's too. */
  build: string;
}

/** A job that has passed its checks, and goes on in its worker. */
const StartedJob = z.object({ kind: z.literal('started'), runId: z.string(), status: RunStatus });
export type StartedJob = z.infer<typeof StartedJob>;

/** The shell exits at once, so the worker is nobody's child: a host that ends its servers' descendants misses it. */
const START_ORPHANED = 'exec 3<&0; "$0" "$1" <&3 3<&- &';

/**
 * Hands a call to a worker process that outlives this one. Resolves as soon as the job has passed its checks,
 * or to its outcome if it was refused.
 */
export async function startJob(hub: Hub, { kind, request }: Call): Promise<StartedJob | Outcome> {
  if (hub.refusal) throw hub.refusal;
  // The worker has no ancestors to check.
  await assertNotNested(hub.env);
  assertBuildInPlace();
  const job: Job = { kind, request, settings: hub.settings, build: ownBuild().digest };
  const worker = startEntry('worker', START_ORPHANED, { env: hub.env, stdio: ['pipe', 'pipe', 'ignore'] });
  worker.on('error', () => undefined);
  // Node destroys a child's stdin when the child exits, which here is before the worker has read it.
  const { stdin, stdout } = worker;
  worker.stdin = null;
  stdin?.on('error', () => undefined).end(JSON.stringify(job));

  const reply = StartedJob.or(Outcome).safeParse(stdout && parseJson(await firstLine(stdout))).data;
  if (reply) return reply;
  assertBuildInPlace();
  throw new HubError('spawn_failed', 'The worker ended before it took the job.', 'Run it in the foreground.');
}

async function firstLine(stream: AsyncIterable<Buffer>): Promise<string> {
  async function* untilNewline(): AsyncGenerator<Buffer> {
    for await (const chunk of stream) {
      yield chunk;
      if (chunk.includes('\n')) return;
    }
  }
  return text(untilNewline());
}
