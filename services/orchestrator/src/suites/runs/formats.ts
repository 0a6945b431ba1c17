import type { SuiteCase, TurnUsage, WorkContext } from '#contracts';
import { storedFormat } from '#database';
import type { Findings } from '../checking/findings';
import type { Progress } from '../trials/trial';

export const CASE_FORMAT = storedFormat<SuiteCase>();
export const CONTEXT_FORMAT = storedFormat<WorkContext>();
export const FINDINGS_FORMAT = storedFormat<Findings>();
export const PROGRESS_FORMAT = storedFormat<Progress>();
export const USAGE_FORMAT = storedFormat<TurnUsage>();
