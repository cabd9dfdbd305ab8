// Where an organisation keeps its settings for Claude Code.
import { join } from 'node:path';
import { listDirectory } from '../../common/files.js';

const MANAGED_FOLDERS: Partial<Record<string, string>> = {
  darwin: '/Library/Application Support/ClaudeCode',
  win32: 'C:\\Program Files\\ClaudeCode',
};

export function managedFolder(): string {
  return MANAGED_FOLDERS[process.platform] ?? '/etc/claude-code';
}

export function managedFiles(): string[] {
  const folder = managedFolder();
  const parts = listDirectory(join(folder, 'managed-settings.d')).filter((name) => name.endsWith('.json'));
  return [join(folder, 'managed-settings.json'), ...parts.map((name) => join(folder, 'managed-settings.d', name))];
}
