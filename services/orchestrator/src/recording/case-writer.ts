import { CaseError, type CaseResult, type CaseTurn, type ExpectedCall, type InputPart } from '#contracts';
import type { PhoneParties, SuiteCase } from '#contracts';
import { entriesOf, jsonEquals, type JsonObject, ownValue, type Steps } from '#json';
import { visibleVariables } from '#visibility';
import type { HistoryMessage } from '../messages/history-message';
import { filesOfParts, type Part, startOf, textOfParts } from '../messages/message';
import type { Concealment } from './concealment';
import type { Exchange } from './exchanges';
import { answeredCallsOf, approvalsOf, expectedCallsOf } from './replay-plan';
import { SteadyArguments } from './steady-arguments';
import type { PastCall, Transcript } from './transcript';

type CaseMessage = NonNullable<CaseTurn['messages']>[number];

/** Writes the parts of a case, each with stand-ins for what is hidden. */
export class CaseWriter {
  private readonly steady: SteadyArguments;

  /** @param files The bytes of each message's file, as base64, by its id. */
  constructor(
    transcript: Transcript,
    private readonly concealment: Concealment,
    private readonly files: Map<string, string>,
  ) {
    this.steady = new SteadyArguments(transcript, concealment.standIns);
  }

  *write(
    opened: { variables: JsonObject; phone?: PhoneParties },
    exchanges: Exchange[],
  ): Steps<Pick<SuiteCase, 'phone' | 'variables' | 'turns' | 'results' | 'approvals'>> {
    const allTurns = exchanges.flatMap(({ turns }) => turns);
    const turns: CaseTurn[] = [];
    for (const exchange of exchanges) turns.push(yield* this.turn(exchange));
    return {
      phone: opened.phone && (yield* this.concealment.standIns.replace(opened.phone)),
      variables: yield* this.variables(opened.variables),
      turns,
      results: unlessEmpty(yield* this.results(answeredCallsOf(allTurns))),
      approvals: unlessEmpty(approvalsOf(allTurns)),
    };
  }

  private *turn({ messages, input, variables, turns }: Exchange): Steps<CaseTurn> {
    const written: CaseMessage[] = [];
    for (const message of messages) written.push(yield* this.message(message));
    const { content, parts } = input ? yield* this.message(input) : ({} as Partial<CaseMessage>);
    const calls = expectedCallsOf(turns)?.map((call) => this.expectedCall(call));
    const outputSchema = turns.findLast((turn) => turn.outputSchema)?.outputSchema;
    return {
      messages: unlessEmpty(written),
      input: content,
      parts,
      variables: yield* this.variables(variables),
      tool_choice: turns.find((turn) => turn.toolChoice)?.toolChoice,
      output_schema: outputSchema && (yield* this.concealment.standIns.replace(outputSchema)),
      expect: calls && { calls },
    };
  }

  private *message(message: HistoryMessage): Steps<CaseMessage> {
    const { standIns } = this.concealment;
    const role = message.role as CaseMessage['role'];
    if (filesOfParts(message.parts).length === 0)
      return { role, content: yield* standIns.replace(textOfParts(message.parts)) };
    const parts: InputPart[] = [];
    for (const part of message.parts as Part[]) {
      if (part.type === 'text') parts.push({ type: 'text', text: yield* standIns.replace(part.text) });
      if (part.type !== 'file') continue;
      const { id, media_type, name } = part.file;
      parts.push({
        type: 'file',
        media_type,
        data: this.files.get(id),
        name: name && (yield* standIns.replace(name)),
      });
    }
    return { role, parts };
  }

  private *variables(values: JsonObject): Steps<JsonObject | undefined> {
    const { standIns, marks } = this.concealment;
    return unlessEmpty(yield* standIns.replace(values, visibleVariables(values, marks)));
  }

  private expectedCall(past: PastCall): ExpectedCall {
    return { tool: past.record.call.tool, arguments: unlessEmpty(this.steady.of(past)) };
  }

  /** A call takes the first result that matches, so one goes ahead of a vaguer one that its call could take by mistake. */
  private *results(calls: PastCall[]): Steps<CaseResult[]> {
    const written: { past: PastCall; result: CaseResult }[] = [];
    for (const past of calls) {
      const result = { ...this.expectedCall(past), ...(yield* this.outcome(past)) };
      const earliest = written.findLastIndex((other) => matches(result, other.past)) + 1;
      const vaguer = written.findIndex((other, at) => at >= earliest && matches(other.result, past));
      written.splice(vaguer < 0 ? written.length : vaguer, 0, { past, result });
      yield;
    }
    return written.map(({ result }) => result);
  }

  private *outcome(past: PastCall): Steps<Pick<CaseResult, 'output' | 'error'>> {
    const { standIns, secrecy } = this.concealment;
    const { visibleOutput, inOutput, inError } = secrecy.get(past)!;
    const { status, error = { code: status, message: `The call was ${status}.` }, output } = past.record.call;
    if (status === 'succeeded') return { output: yield* standIns.replace(output, visibleOutput, inOutput) };
    const message = yield* standIns.replace(error.message, error.message, inError);
    return {
      error: {
        message: startOf(message, CaseError.properties.message.maxLength!),
        code: error.code,
        status: status === 'unknown' ? status : undefined,
        body: (yield* standIns.replace(output, visibleOutput, inError)) ?? undefined,
      },
    };
  }
}

function matches({ tool, arguments: listed = {} }: CaseResult, { record: { call } }: PastCall): boolean {
  return (
    tool === call.tool &&
    entriesOf(listed).every(([name, value]) => jsonEquals(ownValue(call.arguments, name), value))
  );
}

function unlessEmpty<T extends object>(value: T): T | undefined {
  return Object.keys(value).length > 0 ? value : undefined;
}
