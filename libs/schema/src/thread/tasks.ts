import { checkValue } from '../checking/check-value';
import { dropOptionalNulls } from '../parameters/optional-nulls';
import { repairArguments } from '../repairing/repair-arguments';
import { normaliseParameters } from '../saving/normalise-parameters';
import { normaliseSchema } from '../saving/normalise-schema';

export const TASKS = { checkValue, dropOptionalNulls, normaliseParameters, normaliseSchema, repairArguments };
