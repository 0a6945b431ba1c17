import { CommandError, type Fault, faultsInFiles } from '../client/command-error';
import { labelOf, readText } from '../client/input';
import { BundleBuilder } from './bundle-builder';
import { documentsOf } from './documents';
import { findFiles } from './find-files';

/** A fault in one file does not hide those of the next. */
export async function readBundle(paths: string[]): Promise<BundleBuilder> {
  const builder = new BundleBuilder();
  const faults: Fault[] = [];
  for (const file of await findFiles(paths)) {
    try {
      for (const document of documentsOf(labelOf(file), await readText(file))) builder.add(document);
    } catch (error) {
      if (!(error instanceof CommandError) || !error.errors) throw error;
      faults.push(...error.errors);
    }
  }
  if (faults.length > 0) throw faultsInFiles(faults);
  return builder;
}
