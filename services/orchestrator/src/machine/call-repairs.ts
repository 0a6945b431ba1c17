import type { Repair, Setup } from '#contracts';
import type { JsonObject } from '#json';
import { repairArgumentsAsync, Spellings } from '#schema';
import { everyOfferedName, type Offer, type Offers } from '../prompts/offers';
import type { UnparsedCall } from '../providers';

interface RepairedCall {
  name: string;
  /** Absent where they stay as the model wrote them. */
  arguments?: JsonObject;
  repairs: Repair[];
}

/** Gives nothing for a call that needs no repair, or has none. */
export type RepairCall = (call: UnparsedCall) => Promise<RepairedCall | undefined>;

/** OpenAI's models know their tools under this namespace, and sometimes write it. */
const NAMESPACE = /^functions[.:]/;
const MAX_NAME_CHARS = 200;

/** The offer with this name, or else the only one that it misspells. A tool of another state is no misspelling. */
function offerMeantBy(name: string, offers: Offers, setup: Setup): Offer | undefined {
  if (offers.has(name) || name.length > MAX_NAME_CHARS) return offers.get(name);
  const names = new Set([...offers.keys(), ...everyOfferedName(setup)]);
  if (names.has(name)) return undefined;
  const bare = name.replace(NAMESPACE, '');
  const [meant, ...others] = names.has(bare) ? [bare] : new Spellings(names).meantBy(bare);
  return meant === undefined || others.length > 0 ? undefined : offers.get(meant);
}

/** Works on the schemas that the model was shown, which have no hidden parameter. */
export function callRepairer(offers: Offers, setup: Setup): RepairCall {
  return async ({ name, argumentsText }) => {
    const offer = offerMeantBy(name, offers, setup);
    // The agent to hand off to has been fetched by the name as it was written.
    if (!offer || (offer.kind === 'handoff' && offer.name !== name)) return undefined;
    const repaired = await repairArgumentsAsync(offer.parameters, argumentsText);
    const renamed =
      offer.name === name ? [] : [{ path: '', message: `The tool was named ${JSON.stringify(name)}.` }];
    const repairs = [...renamed, ...(repaired?.repairs ?? [])];
    return repairs.length > 0 ? { name: offer.name, arguments: repaired?.arguments, repairs } : undefined;
  };
}
