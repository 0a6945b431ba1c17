import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { SuiteRun } from '#contracts';
import { DEFINITION_FILE } from '../apply/find-files';
import { chosenVersionOf, type VersionOptions } from '../client/agent-versions';
import type { Api } from '../client/api';
import type { Work } from '../client/client-command';
import { CommandError, EXIT, EXIT_FOR_ERROR } from '../client/command-error';
import { onFile } from '../client/input';
import { print, printJson, printToStderr } from '../client/printing';
import { stopRequested } from '../up/terminal';
import { chooseSuites, type ChosenSuite } from './choose-suites';
import { junitXml, type SuiteResult } from './junit';
import { Progress } from './progress';
import { runSuite } from './run-suite';
import { runText } from './run-text';

const WIDTH = { least: 40, inPipe: 120 };

interface TestOptions extends VersionOptions {
  model?: string;
  repeats?: number;
  junit?: string;
  json?: boolean;
}

/** The version of each agent to test. Nothing stands for the serving one. */
type Versions = Map<string, number | undefined>;

export const testSuites: Work<TestOptions> = async (api, options, ...args) => {
  // First of all, so that an earlier report cannot pass for this one, and a bad path costs no run.
  await writeReport(options.junit, []);
  const suites = withCases(await chooseSuites(api, args));
  const versions = await chooseVersions(api, suites, options);
  const stop = new AbortController();
  void stopRequested().then(() => stop.abort());

  const results: SuiteResult[] = suites.map((suite) => ({ suite }));
  let refusalCode: number | undefined;
  for (const result of results) {
    if (stop.signal.aborted) break;
    try {
      result.run = await testSuite(api, result.suite, versions, options, stop.signal);
    } catch (error) {
      if (!(error instanceof CommandError)) throw error;
      result.refusal = error.message;
      printToStderr(`${result.suite.name}: ${error.message}`);
      refusalCode = EXIT_FOR_ERROR[error.code] ?? EXIT.failed;
      // Any other refusal would meet the next suite too.
      if (refusalCode !== EXIT.badInput) break;
    }
  }

  await writeReport(options.junit, results);
  const runs = results.flatMap(({ run }) => run ?? []);
  const passed = runs.filter(({ status }) => status === 'passed').length;
  if (options.json) printJson({ runs, refusals: refusalsIn(results) });
  else if (suites.length > 1) print(`${passed} of ${suites.length} suites passed.`);
  if (suites.length === 0) printToStderr('There is no case to run.');
  if (stop.signal.aborted) return EXIT.interrupted;
  return refusalCode ?? (passed > 0 && passed === suites.length ? EXIT.done : EXIT.failed);
};

async function testSuite(
  api: Api,
  { name, agent, definition }: ChosenSuite,
  versions: Versions,
  { model, repeats, json }: TestOptions,
  stop: AbortSignal,
): Promise<SuiteRun> {
  if (definition) {
    printToStderr(
      `${name}: the file is not the saved suite. It runs as written, saves nothing, and does not count for publishing.`,
    );
  }
  const body = { suite: name, definition, agent_version: versions.get(agent), model, repeats };
  const progress = new Progress();
  const run = await runSuite(api, body, stop, (state) => progress.show(state)).finally(() =>
    progress.clear(),
  );
  if (!json) print(runText(run, Math.max(process.stdout.columns || WIDTH.inPipe, WIDTH.least)));
  return run;
}

function withCases(suites: ChosenSuite[]): ChosenSuite[] {
  for (const { name, caseNames } of suites)
    if (caseNames.length === 0) printToStderr(`${name} has no cases.`);
  return suites.filter(({ caseNames }) => caseNames.length > 0);
}

/** Once for each agent, so that a draft that is saved meanwhile does not split its suites between two versions. */
async function chooseVersions(api: Api, suites: ChosenSuite[], options: VersionOptions): Promise<Versions> {
  const agents = new Set(suites.map(({ agent }) => agent));
  if (options.agentVersion !== undefined && agents.size > 1) {
    const message = `--agent-version fits one agent, and these suites test ${[...agents].join(', ')}. Name fewer.`;
    throw new CommandError('invalid_request', message);
  }
  const versions: Versions = new Map();
  for (const agent of agents) {
    versions.set(agent, await chosenVersionOf(api, agent, options));
  }
  return versions;
}

function refusalsIn(results: SuiteResult[]): { suite: string; detail: string }[] {
  return results.flatMap(({ suite, refusal }) => (refusal ? { suite: suite.name, detail: refusal } : []));
}

async function writeReport(path: string | undefined, results: SuiteResult[]): Promise<void> {
  if (path === undefined) return;
  if (DEFINITION_FILE.test(path)) {
    throw new CommandError(
      'invalid_request',
      `--junit would overwrite ${path}. Name a file such as junit.xml.`,
    );
  }
  await onFile(path, async () => {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, junitXml(results));
  });
}
