import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { build } from 'esbuild';
import { entryPath, PACKAGE_ROOT } from '../../src/package.js';
import { memoryMegabytes } from '../support/processes.js';
import type { Stage } from '../support/stage.js';
import { interleave, limitRow, median, partRow, ratioRow, runByHand, timed, withHub, type Row } from './measure.js';

const IDLE_MS = 1000;
const OPENING = [
  {
    id: 1,
    method: 'initialize',
    params: { protocolVersion: '2025-11-25', capabilities: {}, clientInfo: { name: 'bench', version: '1' } },
  },
  { method: 'notifications/initialized' },
  { id: 2, method: 'tools/list' },
];

export async function startup(stage: Stage): Promise<Row[]> {
  const memory: number[] = [];
  const bareServer = await bundleBareServer(stage);
  const { bare, sdk, hub } = await interleave(21, {
    bare: () => timed(() => runByHand(stage, process.execPath, ['-e', '0'])),
    sdk: () => startAndList(stage, bareServer),
    hub: () => startAndList(stage, entryPath('index'), memory),
  });
  const { tools } = await withHub(stage, {}, ({ client }) => client.listTools());
  const listed = tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
  const kilobytes = Buffer.byteLength(JSON.stringify(listed)) / 1000;
  return [
    ratioRow('Spawn to `tools/list`, over `node -e 0`', hub, bare, 5.5),
    partRow('… of which a server with one tool and nothing but the MCP SDK takes', sdk),
    limitRow('Idle memory', median(memory), 65, 'MB'),
    limitRow(`Names, descriptions and input schemas of all ${tools.length} tools`, kilobytes, 14, 'KB'),
  ];
}

async function bundleBareServer({ root }: Stage): Promise<string> {
  const outfile = join(root, 'bare-server.mjs');
  const entryPoints = [join(PACKAGE_ROOT, 'scripts/bench/bare-server.ts')];
  await build({ entryPoints, outfile, bundle: true, minify: true, format: 'esm', platform: 'node' });
  return outfile;
}

/** Adds the server's idle memory to `memory`, if that is given. */
async function startAndList(stage: Stage, entry: string, memory?: number[]): Promise<number> {
  const start = performance.now();
  const server = spawn(process.execPath, [entry], { env: stage.env, stdio: ['pipe', 'pipe', 'inherit'] });
  server.stdin.write(OPENING.map((message) => `${JSON.stringify({ jsonrpc: '2.0', ...message })}\n`).join(''));
  for (let output = ''; !/"inputSchema".*\n/.test(output);) output += String(await once(server.stdout, 'data'));
  const elapsed = performance.now() - start;

  if (memory) {
    await sleep(IDLE_MS);
    memory.push(memoryMegabytes(server.pid ?? 0));
  }
  server.stdin.end();
  await once(server, 'close');
  return elapsed;
}
