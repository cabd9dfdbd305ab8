import { execa } from 'execa';
import { entryPath } from '../../src/package.js';

/** Runs a command on a pseudo-terminal, and gives all that it wrote there. */
export async function onTerminal(
  bench: { repo: string; env: Record<string, string> },
  args: string[],
  { columns = 80, env = {} } = {},
): Promise<string> {
  const words = [process.execPath, entryPath('index'), ...args];
  const command = `stty cols ${columns}; ${words.map((_, index) => `"$WORD${index}"`).join(' ')}`;
  const variables = Object.fromEntries(words.map((word, index) => [`WORD${index}`, word]));
  const { stdout } = await execa(
    'script',
    process.platform === 'darwin' ? ['-q', '/dev/null', 'sh', '-c', command] : ['-qec', command, '/dev/null'],
    {
      cwd: bench.repo,
      env: { ...bench.env, TERM: 'xterm-256color', ...variables, ...env },
      extendEnv: false,
      stdin: 'ignore',
    },
  );
  return stdout.replaceAll('\r\n', '\n');
}
