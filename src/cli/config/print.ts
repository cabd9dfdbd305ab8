import { table } from '../columns.js';
import { paint, plain, terminalWidth } from '../output.js';
import type { Row } from './rows.js';

interface ConfigFile {
  path: string | null;
  found: boolean;
}

export function formatConfig(files: Record<'userFile' | 'projectFile', ConfigFile>, rows: Row[]): string {
  const heading = [fileLine('Your file', files.userFile), fileLine("The project's file", files.projectFile)];
  return [...heading, '', table(rows.map(cells), terminalWidth())].join('\n');
}

function fileLine(title: string, { path, found }: ConfigFile): string {
  return plain(`${title}: ${path === null ? 'none' : found ? path : `${path} (not there)`}`);
}

function cells({ name, value, source, file = '', line = 0, invalid }: Row): string[] {
  const origin = {
    default: 'default',
    environment: 'environment',
    env_file: file,
    user_file: `your file, line ${line}`,
    project_file: `the project's file, line ${line}`,
  }[source];
  const shown = plain(value === null ? 'none' : JSON.stringify(value));
  return [
    name,
    source === 'default' ? paint('dim', origin) : plain(origin),
    invalid ? `${shown}, in place of a bad value` : shown,
  ];
}
