import type { JsonObject } from '#json';
import { checkValue, isUndecided } from '#schema';
import { jsonIn } from '../json-fields';
import type { WireRequest } from '../request/wire-request';
import { PossibleCall } from './possible-call';
import { StopTexts } from './stop-texts';
import { ThinkingTags } from './thinking-tags';
import { type Callable, type WrittenCall, writtenCalls } from './written-calls';

function callableIn({ tools, toolChoice, ownNames }: WireRequest): Callable {
  const callable: Callable = new Map();
  for (const { name, parameters } of toolChoice === 'none' ? [] : tools) {
    callable.set(name, parameters).set(ownNames.get(name) ?? name, parameters);
  }
  return callable;
}

function couldBeAnswer(text: string, outputSchema: JsonObject | undefined): boolean {
  if (!outputSchema) return false;
  const value = jsonIn(text.trim().replace(/^```\w*|```$/g, ''));
  if (value === undefined) return false;
  const problems = checkValue(outputSchema, value);
  return problems.length === 0 || isUndecided(problems);
}

/** Takes out of a model's streamed text what is not its answer: thinking, calls, and all from a stop text on. */
export class AnswerText {
  readonly thinking: ThinkingTags;
  readonly stops: StopTexts;
  private readonly callable: Callable;
  private readonly possibleCall: PossibleCall;

  constructor(private readonly request: WireRequest) {
    this.thinking = new ThinkingTags(request);
    this.stops = new StopTexts(request.stop);
    this.callable = callableIn(request);
    this.possibleCall = new PossibleCall(this.callable);
  }

  /** Gives the text that may go out now. */
  push(delta: string): string {
    return this.stops.push(this.possibleCall.push(this.thinking.push(delta)));
  }

  /** Gives what was held back: either the rest of the text, or the calls that all of it stands for. */
  end(isCutOff: boolean): { text: string; calls: WrittenCall[] } {
    const passed = this.possibleCall.push(this.thinking.end(isCutOff));
    const { held } = this.possibleCall;
    const calls = writtenCalls(held, this.callable);
    const isAnswer =
      this.request.toolChoice !== 'required' && calls && couldBeAnswer(held, this.request.outputSchema);
    if (calls && !isAnswer) return { text: '', calls };
    return { text: this.stops.push(passed + held) + this.stops.end(), calls: [] };
  }
}
