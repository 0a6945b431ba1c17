import { ImportBundle, type ImportReport } from '#contracts';
import type { Work } from '../client/client-command';
import { CommandError, type Fault, faultsInFiles } from '../client/command-error';
import { labelOf, readText } from '../client/input';
import { print, printJson } from '../client/printing';
import { BundleBuilder } from './bundle-builder';
import { documentsOf } from './documents';
import { findFiles } from './find-files';
import { reportText } from './report';

export const apply: Work<{ dryRun?: boolean }> = async (api, { dryRun, json }, ...paths) => {
  const builder = await assemble(await findFiles(paths));
  const body = { bundle: builder.bundle, dry_run: dryRun };
  const report = await api.request<ImportReport>(ImportBundle, { body }).catch((error: unknown) => {
    if (!(error instanceof CommandError) || !error.errors?.length) throw error;
    throw faultsInFiles(
      error.errors.map((fault) => builder.locate(fault)),
      error.code,
    );
  });
  if (json) printJson(report);
  else print(reportText(report));
};

/** A fault in one file does not hide those of the next. */
async function assemble(files: string[]): Promise<BundleBuilder> {
  const builder = new BundleBuilder();
  const faults: Fault[] = [];
  for (const file of files) {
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
