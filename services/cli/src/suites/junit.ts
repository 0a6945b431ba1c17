import { create, type XMLElement } from 'xmlbuilder';
import type { CaseOutcome, SuiteRun } from '#contracts';
import { printable, unicodeEscape } from '../client/printing';
import type { ChosenSuite } from './choose-suites';
import { detailLines } from './run-text';

const TEXT_WIDTH = 120;

/** With neither a run nor a refusal, the suite was never started. */
export interface SuiteResult {
  suite: ChosenSuite;
  run?: SuiteRun;
  refusal?: string;
}

interface TestCase {
  name: string;
  /** The element that says why it did not pass. */
  mark?: 'failure' | 'error' | 'skipped';
  message?: string;
  details?: string;
}

export function junitXml(results: SuiteResult[]): string {
  const root = create('testsuites', { encoding: 'UTF-8' });
  const suites = results.map((result) => ({ ...result, cases: casesOf(result) }));
  const { tests, failures, errors } = countsOf(suites.flatMap(({ cases }) => cases));
  root.att({ name: 'toolbus', tests, failures, errors });
  for (const { suite, run, cases } of suites) {
    const element = root.ele('testsuite', { name: suite.name, ...countsOf(cases) });
    if (run) describeRun(element, run);
    for (const testCase of cases) addCase(element, suite.name, testCase);
  }
  return `${root.end({ pretty: true })}\n`;
}

function casesOf({ suite, run, refusal }: SuiteResult): TestCase[] {
  if (run) return run.cases.map(caseOf);
  return suite.caseNames.map((name) =>
    refusal ? { name, mark: 'error', message: refusal } : { name, mark: 'skipped', message: 'Not started' },
  );
}

function caseOf(outcome: CaseOutcome): TestCase {
  const { name, status, reasons } = outcome;
  const details = detailLines(outcome, TEXT_WIDTH).join('\n');
  if (status === 'passed') return { name, details };
  if (status !== 'failed' && status !== 'error') return { name, mark: 'skipped', message: 'Cancelled' };
  return { name, mark: status === 'failed' ? 'failure' : 'error', message: reasons[0] ?? status, details };
}

function countsOf(cases: TestCase[]): Record<'tests' | 'failures' | 'errors' | 'skipped', number> {
  const count = (wanted: TestCase['mark']): number => cases.filter(({ mark }) => mark === wanted).length;
  return {
    tests: cases.length,
    failures: count('failure'),
    errors: count('error'),
    skipped: count('skipped'),
  };
}

function describeRun(element: XMLElement, run: SuiteRun): void {
  const { id, suite_version, agent, agent_version, model, repeats, created_at, finished_at } = run;
  // JUnit's schema has no fraction and no zone.
  element.att('timestamp', created_at.slice(0, '2027-01-31T09:30:00'.length));
  if (finished_at) element.att('time', (Date.parse(finished_at) - Date.parse(created_at)) / 1000);
  const properties = element.ele('properties');
  const facts = { run: id, suite_version, agent, agent_version, model, repeats };
  for (const [name, value] of Object.entries(facts)) if (value) properties.ele('property', { name, value });
}

function addCase(
  suite: XMLElement,
  classname: string,
  { name, mark, message = '', details }: TestCase,
): void {
  const element = suite.ele('testcase', { name: xmlText(name), classname });
  if (!mark && !details) return;
  const child = mark ? element.ele(mark, { message: xmlText(message) }) : element.ele('system-out');
  if (details) child.txt(xmlText(details));
}

/** XML cannot hold these characters. xmlbuilder's own replacement damages the text beside a lone surrogate. */
function xmlText(text: string): string {
  return printable(text).replace(/[\p{Cs}\ufffe\uffff]/gu, unicodeEscape);
}
