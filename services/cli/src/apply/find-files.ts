import { readdir, stat } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { faultsInFiles } from '../client/command-error';
import { onFile, STANDARD_INPUT } from '../client/input';

export const DEFINITION_FILE = /\.(ya?ml|json)$/i;

/** Each file once, with a folder standing for the YAML and JSON files under it. */
export async function findFiles(paths: string[]): Promise<string[]> {
  const files = new Map<string, string>();
  for (const path of paths) {
    const isFolder = path !== STANDARD_INPUT && (await onFile(path, () => stat(path))).isDirectory();
    const found = isFolder ? await filesUnder(path) : [path];
    if (found.length === 0)
      throw faultsInFiles([{ file: path, message: 'holds no .yaml, .yml or .json file' }]);
    for (const file of found) files.set(resolve(file), file);
  }
  return [...files.values()];
}

async function filesUnder(folder: string): Promise<string[]> {
  const entries = await onFile(folder, () => readdir(folder, { withFileTypes: true }));
  const files: string[] = [];
  for (const entry of entries) {
    if (entry.name.startsWith('.') || entry.name === 'node_modules') continue;
    const path = join(folder, entry.name);
    if (entry.isDirectory()) files.push(...(await filesUnder(path)));
    else if (DEFINITION_FILE.test(entry.name)) files.push(path);
  }
  return files.sort();
}
