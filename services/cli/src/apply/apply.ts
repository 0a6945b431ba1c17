import { ImportBundle, type ImportReport, LIMITS } from '#contracts';
import { stringifyJson } from '#json';
import type { Work } from '../client/client-command';
import { CommandError, type Fault, faultsInFiles } from '../client/command-error';
import { labelOf, readText } from '../client/input';
import { print, printJson, printToStderr } from '../client/printing';
import { BundleBuilder } from './bundle-builder';
import { documentsOf } from './documents';
import { findFiles } from './find-files';
import { reportText } from './report';

interface ApplyOptions {
  dryRun?: boolean;
  inParts?: boolean;
}

export const apply: Work<ApplyOptions> = async (api, { dryRun = false, inParts, json }, ...paths) => {
  const whole = await assemble(await findFiles(paths));
  if (!inParts) checkFitsRequest(whole);
  const parts = inParts ? whole.parts() : [whole];
  const reports: ImportReport[] = [];
  for (const builder of parts) {
    // Thousands of tools can take minutes.
    const request = { body: { bundle: builder.bundle, dry_run: dryRun }, waits: true };
    const report = await api.request<ImportReport>(ImportBundle, request).catch((error: unknown) => {
      if (reports.length > 0) printToStderr(`${reports.length} of ${parts.length} parts were saved.`);
      if (!(error instanceof CommandError) || !error.errors?.length) throw error;
      throw faultsInFiles(
        error.errors.map((fault) => builder.locate(fault)),
        error.code,
      );
    });
    reports.push(report);
  }
  const notes = reports.flatMap((report) => report.notes ?? []);
  const report = {
    dry_run: dryRun,
    changes: reports.flatMap(({ changes }) => changes),
    missing_secrets: [...new Set(reports.flatMap(({ missing_secrets }) => missing_secrets))].sort(),
    ...(notes.length > 0 && { notes }),
  };
  if (json) printJson(report);
  else print(reportText(report));
};

function checkFitsRequest({ bundle }: BundleBuilder): void {
  if (Buffer.byteLength(stringifyJson({ bundle, dry_run: false })) <= LIMITS.requestBytes) return;
  throw new CommandError(
    'too_large',
    `One request holds at most ${LIMITS.requestBytes} bytes. Use --in-parts, which saves each part whole or not at all.`,
  );
}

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
