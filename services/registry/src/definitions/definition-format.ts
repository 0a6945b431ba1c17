import { storedFormat } from '#database';

/** How the body of a definition of any kind is stored, in its versions and as an import generated it. */
export const DEFINITION_FORMAT = storedFormat<object>();
