/* global __dirname */
// Preloaded into each Node process of a stage on Windows, where no program can read another's environment. The process
// describes itself in a file that Windows deletes when the process ends, however it ends.
const { constants, mkdirSync, openSync, writeSync } = process.getBuiltinModule('node:fs');
const { join } = process.getBuiltinModule('node:path');

/** libuv's UV_FS_O_TEMPORARY, which Node passes on but does not name. */
const DELETE_ON_CLOSE = 0x40;

if (process.platform === 'win32' && process.getBuiltinModule('node:worker_threads').isMainThread) {
  const folder = join(__dirname, '../../node_modules/.cache/live-processes');
  mkdirSync(folder, { recursive: true });
  const file = openSync(join(folder, String(process.pid)), constants.O_CREAT | constants.O_RDWR | DELETE_ON_CLOSE);
  writeSync(file, [...process.argv, ...Object.values(process.env)].join(' '));
}
