import { CallFates } from './call-fates';
import { DoubtfulCalls } from './doubtful-calls';
import { EarlierNodes } from './earlier-nodes';
import { InnerRuns } from './inner-runs';
import { ResumedRuns } from './resumed-runs';
import { RunResumer } from './run-resumer';

export const resumeProviders = [CallFates, DoubtfulCalls, EarlierNodes, InnerRuns, ResumedRuns, RunResumer];
