// Stands in for Codex where a test needs to know and choose what a CLI's processes do. Its prompt is a JSON object.
import { spawn } from 'node:child_process';
import { existsSync, openSync, readFileSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

const args = process.argv.slice(2);
const emit = (event) => console.log(JSON.stringify(event));

function hasConsole() {
  try {
    return Boolean(openSync('\\\\.\\CONOUT$', 'r+'));
  } catch {
    return false;
  }
}

function leaveChild(pidsFile) {
  const child = spawn(process.execPath, ['-e', 'setTimeout(() => {}, 120000)'], { detached: true, stdio: 'ignore' });
  child.unref();
  writeFileSync(pidsFile, JSON.stringify({ cli: process.pid, child: child.pid }));
}

function exists(pid) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Writes the file three seconds after a process has ended. */
async function saveLate({ file, text, afterPid }) {
  while (exists(afterPid)) await sleep(50);
  await sleep(3000);
  writeFileSync(file, text);
}

if (args[0] === '--version') console.log('codex-cli 0.177.3');
else if (args.includes('--help')) console.log('--ignore-rules');
else if (args[0] === 'mcp') console.log('[]');
else if (args[0] === 'exec') {
  const { pidsFile, gate, save } = JSON.parse(readFileSync(0, 'utf8'));
  emit({ type: 'thread.started', thread_id: '00000000-0000-4000-8000-000000000000' });
  if (pidsFile) leaveChild(pidsFile);
  if (save) await saveLate(save);
  while (gate && !existsSync(gate)) await sleep(50);
  emit({ type: 'item.completed', item: { type: 'agent_message', text: JSON.stringify({ hasConsole: hasConsole() }) } });
  emit({ type: 'turn.completed' });
}
