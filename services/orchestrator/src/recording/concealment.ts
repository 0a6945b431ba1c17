import type { VariableMarks } from '#contracts';
import { type Json, runInSlices } from '#json';
import { type CallSecrecy, HiddenValues, mergeUses, type Random, StandIns } from '#visibility';
import { restrictionsOf, valuesOf } from '../machine/variables';
import { textOfParts } from '../messages/message';
import type { Exchange } from './exchanges';
import { fitStandIns } from './fit-stand-ins';
import type { ReplayTerms } from './replay-rules';
import { callsAtAnyDepth, type PastCall, turnsAtAnyDepth } from './transcript';

/** All that it takes to write a conversation down without its hidden values. */
export interface Concealment {
  standIns: StandIns;
  secrecy: Map<PastCall, CallSecrecy>;
  /** Of every definition that the conversation ran on, since a later one may hide what an earlier turn sent. */
  marks: VariableMarks;
}

export async function concealmentOf(
  exchanges: Exchange[],
  { rules, definitions, marks: currentMarks = {} }: ReplayTerms,
  random: Random,
): Promise<Concealment> {
  const allTurns = exchanges.flatMap(({ turns }) => turns);
  const { hidden_inputs, credentials } = mergeUses([
    currentMarks,
    ...turnsAtAnyDepth(allTurns).map(({ variables }) => variables.marks ?? {}),
    ...callsAtAnyDepth(allTurns).map(({ record }) => record.scope),
  ]);
  const marks = { hidden_inputs, credentials };
  const hidden = new HiddenValues();
  definitions.forEach((definition) => hidden.addDefinition(definition));

  const secrecy = new Map<PastCall, CallSecrecy>();
  const sayings: { value: Json; time: number }[] = [];
  for (const { messages, input, turns } of exchanges) {
    for (const { parts } of input ? [...messages, input] : messages)
      sayings.push({ value: textOfParts(parts), time: secrecy.size });
    for (const turn of turns) {
      for (const call of callsAtAnyDepth([turn])) {
        const time = secrecy.size;
        if (!call.record.scope.system.nested_in) sayings.push({ value: call.given, time });
        secrecy.set(call, await runInSlices(hidden.addCall(call.record, time)));
      }
    }
  }
  for (const { variables } of allTurns)
    hidden.addVariables(valuesOf(variables), { ...restrictionsOf(variables), ...marks }, secrecy.size);
  await runInSlices(hidden.exceptSaid(sayings));

  const standIns = new StandIns(hidden, random);
  await fitStandIns(standIns, hidden, rules, random);
  return { standIns, secrecy, marks };
}
