import type { CaseDifference, CaseOutcome, SuiteRun, Verdict } from '#contracts';
import { textOf } from '#json';
import { excerpt } from '../client/printing';
import { sideBySide } from './side-by-side';

const REASON_CHARS = 2000;
const INDENT = '    ';

export function runText(run: SuiteRun, width: number): string {
  const cases = run.cases.flatMap((outcome) => [
    `  ${outcome.status.padEnd('cancelled'.length)} ${oneLine(outcome.name)}${rateOf(outcome)}`,
    ...detailLines(outcome, width - INDENT.length).map((line) => INDENT + line),
  ]);
  return [headingOf(run), ...cases, summaryOf(run)].join('\n');
}

/** Why a case did not pass, and what its judges said. A model's text stays on its line, behind a label. */
export function detailLines(outcome: CaseOutcome, width: number): string[] {
  const { status, reasons, differences, verdicts, conversation_id } = outcome;
  if (status !== 'failed' && status !== 'error') return verdicts.map(verdictLine);
  return [
    ...differences.flatMap((difference) => differenceLines(difference, width)),
    // The first reasons are those of the differences.
    ...reasons.slice(differences.length).map((reason) => `- ${oneLine(reason)}`),
    ...verdicts.map(verdictLine),
    ...(conversation_id ? [`Conversation ${conversation_id}`] : []),
  ];
}

function differenceLines(
  { turn, check, step, reason, expected, actual }: CaseDifference,
  width: number,
): string[] {
  const place = [turn && `turn ${turn}`, check, step && `step ${step}`].filter(Boolean).join(', ');
  // A judge's reason follows with its verdict.
  if (check === 'judge') return [`- ${place}: The criteria were not met: ${oneLine(textOf(expected))}`];
  return [
    `- ${place}: ${oneLine(reason)}`,
    ...sideBySide(expected, actual, width - 2).map((row) => `  ${row}`),
  ];
}

function verdictLine({ turn, model, passed, reason }: Verdict): string {
  const subject = turn === undefined ? 'the conversation' : `turn ${turn}`;
  return `A model's verdict (${model}) on ${subject}: ${passed ? 'passed' : 'failed'}. ${oneLine(reason)}`;
}

function headingOf({ suite, suite_version, agent, agent_version, model }: SuiteRun): string {
  const source = suite_version === null ? 'not saved' : `version ${suite_version}`;
  return `Suite ${suite} (${source}) on ${agent} (version ${agent_version})${model ? ` with ${model}` : ''}`;
}

function rateOf({ trials }: CaseOutcome): string {
  if (trials.length < 2) return '';
  return ` (${trials.filter(({ status }) => status === 'passed').length} of ${trials.length} passed)`;
}

function summaryOf({ id, passed, failed, errors, cases, usage }: SuiteRun): string {
  const unfinished = cases.length - passed - failed - errors;
  const counts = [
    `${passed} passed`,
    `${failed} failed`,
    errors > 0 && `${errors} with an error`,
    unfinished > 0 && `${unfinished} cancelled`,
  ];
  const tokens = usage.input_tokens + usage.output_tokens;
  return `${counts.filter(Boolean).join(', ')}. Model calls: ${usage.model_calls}, tokens: ${tokens}. Run ${id}`;
}

function oneLine(text: string): string {
  return excerpt(text, REASON_CHARS);
}
