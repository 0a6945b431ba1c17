import { type ImportReport, LIMITS } from '#contracts';
import { stringifyJson } from '#json';
import type { Work } from '../client/client-command';
import { CommandError } from '../client/command-error';
import { print, printJson, printToStderr } from '../client/printing';
import type { BundleBuilder } from './bundle-builder';
import { importBundle, type ImportSettings } from './import-bundle';
import { readBundle } from './read-bundle';
import { reportText } from './report';

interface ApplyOptions {
  dryRun?: boolean;
  draft?: boolean;
  inParts?: boolean;
}

export const apply: Work<ApplyOptions> = async (api, { dryRun = false, draft, inParts, json }, ...paths) => {
  const whole = await readBundle(paths);
  const settings = { dry_run: dryRun, draft };
  if (!inParts) checkFitsRequest(whole, settings);
  const parts = inParts ? whole.parts() : [whole];
  const reports: ImportReport[] = [];
  for (const builder of parts) {
    const report = await importBundle(api, builder, settings).catch((error: unknown) => {
      if (reports.length > 0) printToStderr(`${reports.length} of ${parts.length} parts were saved.`);
      throw error;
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

function checkFitsRequest({ bundle }: BundleBuilder, settings: ImportSettings): void {
  if (Buffer.byteLength(stringifyJson({ bundle, ...settings })) <= LIMITS.requestBytes) return;
  throw new CommandError(
    'too_large',
    `One request holds at most ${LIMITS.requestBytes} bytes. Use --in-parts, which saves each part whole or not at all.`,
  );
}
