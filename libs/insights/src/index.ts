export { type Ending, writeEndings } from './ending';
export { periodsOf, startsOf } from './periods';
export { readInsights } from './read-insights';
export { Rollups } from './rollups';
export { INSIGHT_TABLES } from './tables';
export { Tally } from './tally';
