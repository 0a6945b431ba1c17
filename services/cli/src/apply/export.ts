import { ExportBundle } from '#contracts';
import type { JsonObject } from '#json';
import type { Work } from '../client/client-command';
import { printJson, write } from '../client/printing';
import { yamlOf } from './yaml-text';

export const exportBundle: Work<{ yaml?: boolean }> = async (api, { yaml }) => {
  const bundle = await api.request<JsonObject>(ExportBundle, { waits: true });
  if (yaml) write(yamlOf(bundle));
  else printJson(bundle);
};
