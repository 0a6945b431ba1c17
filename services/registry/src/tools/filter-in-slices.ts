import { runInSlices, type Steps } from '#json';

const TOOLS_PER_STEP = 64;

/** Matching thousands of tools against many patterns would otherwise hold up every other request. */
export function filterInSlices<T>(tools: T[], isKept: (tool: T) => boolean): Promise<T[]> {
  return runInSlices(filterSteps(tools, isKept));
}

function* filterSteps<T>(tools: T[], isKept: (tool: T) => boolean): Steps<T[]> {
  const kept: T[] = [];
  for (const [index, tool] of tools.entries()) {
    if (isKept(tool)) kept.push(tool);
    if (index % TOOLS_PER_STEP === 0) yield;
  }
  return kept;
}
