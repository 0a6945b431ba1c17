import type { StoredCall } from './stored-call';

/** In micro-units, at the prices of the moment when the call was accepted or approved. */
export function priceOf({ spec, progress }: StoredCall): number | undefined {
  const prices = progress.context.billing?.call_prices;
  const target = spec.tool?.target;
  return target?.type === 'builtin' ? prices?.builtin_micros?.[target.name] : prices?.custom_micros;
}
