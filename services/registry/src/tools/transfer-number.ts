import { invalidField, type Target } from '#contracts';
import type { Json } from '#json';
import { placeholdersIn } from '#placeholders';

const MAX_CHARS = 256;
const MAX_DIGITS = 17;
const MIN_INTERNATIONAL_DIGITS = 7;
const FILLED_PATH = /^(?:vars|input|system|secrets|connections)[.[]/;
const SIP_ADDRESS = /^sips?:[^\s@]+(?:@[^\s@]+)?$/i;
/** Written as people do, and perhaps followed by an extension or by tones to send. */
const NUMBER = /^(?:tel:)?(\(?\+?[\d ()./*#-]+)(?:(?:;ext=|ext\.? ?|x ?|[,;pw])[\d,;pw*#]+)?$/i;

export function transferNumberOf(target: Target | undefined): Json | undefined {
  return target?.type === 'builtin' && target.name === 'transfer_call' ? target.config?.number : undefined;
}

/** `owner` names the definition where the request may hold many. */
export function checkTransferNumber(number: Json | undefined, field: string, owner?: string): void {
  if (typeof number !== 'string' || canBeDialled(number.trim())) return;
  throw invalidField(
    field,
    `${owner ? `of ${owner} ` : ''}must be a phone number such as +12025550123, a sip: address or a placeholder`,
  );
}

function canBeDialled(text: string): boolean {
  if (placeholdersIn(text).some((path) => FILLED_PATH.test(path))) return true;
  if (text.length > MAX_CHARS) return false;
  if (SIP_ADDRESS.test(text)) return true;
  const [, main = ''] = NUMBER.exec(text) ?? [];
  const digits = main.replace(/\D/g, '').length;
  // A number without a country code may be a short one inside an exchange.
  return digits >= (main.includes('+') ? MIN_INTERNATIONAL_DIGITS : 1) && digits <= MAX_DIGITS;
}
