import { ImportBundle, type ImportReport } from '#contracts';
import type { Api } from '../client/api';
import { CommandError, faultsInFiles } from '../client/command-error';
import type { BundleBuilder } from './bundle-builder';

export interface ImportSettings {
  dry_run: boolean;
  draft?: boolean;
}

/** A refusal names the file and line of each fault. */
export async function importBundle(
  api: Api,
  builder: BundleBuilder,
  settings: ImportSettings,
): Promise<ImportReport> {
  try {
    // Thousands of tools can take minutes.
    const request = { body: { bundle: builder.bundle, ...settings }, waits: true };
    return await api.request<ImportReport>(ImportBundle, request);
  } catch (error) {
    if (!(error instanceof CommandError) || !error.errors?.length) throw error;
    throw faultsInFiles(
      error.errors.map((fault) => builder.locate(fault)),
      error.code,
    );
  }
}
