// Preloaded into a hub by the soak. On SIGUSR2 it collects garbage, and logs the heap that is really held.
process.on('SIGUSR2', () => {
  globalThis.gc();
  process.stderr.write(`heap ${process.memoryUsage().heapUsed}\n`);
});
