import { existsSync } from 'node:fs';
import { ignoredVersionFields, Name, type Suite, type SuiteInput, SuiteOperations } from '#contracts';
import { jsonEquals, type JsonObject, withoutKeys } from '#json';
import type { BundleBuilder } from '../apply/bundle-builder';
import { DEFINITION_FILE } from '../apply/find-files';
import { importBundle } from '../apply/import-bundle';
import { readBundle } from '../apply/read-bundle';
import type { Api } from '../client/api';
import { faultsInFiles } from '../client/command-error';
import { STANDARD_INPUT } from '../client/input';
import { printToStderr } from '../client/printing';

const SUITE_NAME = new RegExp(Name.pattern as string);

export interface ChosenSuite {
  name: string;
  agent: string;
  caseNames: string[];
  /** Set for a file that is not what is saved under its name. */
  definition?: SuiteInput;
}

/** Every file is checked here, so that a fault in the last one shows before any model is asked. */
export async function chooseSuites(api: Api, args: string[]): Promise<ChosenSuite[]> {
  if (args.length === 0) {
    const { data } = await api.list<Suite>(SuiteOperations.list, {}, Infinity);
    return data.map(chosenOf);
  }
  const paths = args.filter(isPath);
  const chosen = paths.length > 0 ? await suitesInFiles(api, paths) : [];
  for (const name of args.filter((arg) => !paths.includes(arg))) {
    if (chosen.some((other) => other.name === name && !other.definition)) continue;
    chosen.push(chosenOf(await api.request<Suite>(SuiteOperations.get, { params: { name } })));
  }
  return chosen;
}

function isPath(arg: string): boolean {
  return arg === STANDARD_INPUT || existsSync(arg) || DEFINITION_FILE.test(arg) || !SUITE_NAME.test(arg);
}

async function suitesInFiles(api: Api, paths: string[]): Promise<ChosenSuite[]> {
  const whole = await readBundle(paths);
  if (whole.bundle.agents || whole.bundle.tools)
    printToStderr('Only suites are read from files. Agents and tools are tested as they are saved.');
  const chosen: ChosenSuite[] = [];
  for (const single of whole.eachOf('suites')) {
    const suite = await suiteInFile(api, single);
    if (chosen.some(({ name }) => name === suite.name)) {
      const message = `is "${suite.name}", as is that of another suite; rename one`;
      throw faultsInFiles([single.locate({ field: 'bundle.suites[0].name', message })]);
    }
    chosen.push(suite);
  }
  return chosen;
}

async function suiteInFile(api: Api, single: BundleBuilder): Promise<ChosenSuite> {
  const written = single.bundle.suites![0] as JsonObject;
  const { name } = written;
  const saved =
    typeof name === 'string' && SUITE_NAME.test(name)
      ? await api.find<Suite>(SuiteOperations.get, { params: { name } })
      : undefined;
  // This needs no `define`, so a key that may only run and read can test what is saved.
  if (saved && jsonEquals(bodyOf(saved), bodyOf(written))) return chosenOf(saved);

  // The server finds the faults, and knows which spellings of a suite are the same.
  const { changes } = await importBundle(api, single, { dry_run: true });
  if (saved && changes.every(({ action }) => action === 'unchanged')) return chosenOf(saved);
  const suite = written as unknown as Suite;
  return { ...chosenOf(suite), definition: bodyOf(suite) as unknown as SuiteInput };
}

function bodyOf(suite: object): JsonObject {
  return withoutKeys(suite as JsonObject, Object.keys(ignoredVersionFields));
}

function chosenOf({ name, agent, cases }: Suite): ChosenSuite {
  return { name, agent, caseNames: cases.map((each) => each.name) };
}
