const { matchesWildcard } = require('#contracts');

function failedChecksOf({ checks }) {
  return checks.filter(({ status }) => status === 'FAILURE' || status === 'WARNING');
}

/** One that checked nothing has not passed. */
function hasPassed(run) {
  return failedChecksOf(run).length === 0 && run.checks.some(({ status }) => status === 'SUCCESS');
}

/** Each difference between one role's runs and what is expected of them, as a sentence. */
function surprisesIn(runs, expectedFailures) {
  const unused = new Set(expectedFailures);
  const isExpected = (name) => {
    const entry = expectedFailures.find(
      (each) => each.includes(':') === name.includes(':') && matchesWildcard(each, name),
    );
    unused.delete(entry);
    return entry !== undefined;
  };
  const surprises = runs.flatMap((run) => {
    const label = `${run.scenario} (${run.version})`;
    if (isExpected(run.scenario)) return hasPassed(run) ? [`${label} now passes.`] : [];
    const failed = failedChecksOf(run);
    if (failed.length === 0) return hasPassed(run) ? [] : [`${label} checked nothing.`];
    return failed
      .filter(({ id }) => !isExpected(`${run.scenario}:${id}`))
      .map(({ id, errorMessage, description }) => `${label} fails ${id}: ${errorMessage ?? description}`);
  });
  return [...surprises, ...[...unused].map((entry) => `${entry} now passes, or did not run.`)];
}

module.exports = { hasPassed, surprisesIn };
