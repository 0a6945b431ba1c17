// Why each attempt in doubt is in doubt.

/** The fault that struck between the recording of an attempt and of its outcome, if there is one. */
function causeOf(call, attempt, { requestsOf, holdersOf, faults, timeoutMs }) {
  const [from, to] = [Date.parse(attempt.started_at), Date.parse(attempt.finished_at)];
  const request = requestsOf(call.id).findLast(({ at }) => at >= from && at <= to);
  if (request?.behaviour === 'hang') return 'endpoint hangs';
  if (request?.behaviour === 'drop') return 'endpoint drops';
  if (request?.answeredAt > from + timeoutMs) return 'endpoint answered too late';

  const holders = holdersOf(call.id).filter(({ startedAt }) => startedAt === attempt.started_at);
  const faultInHolder = faults.find(
    ({ pid, at }) => at >= from && at <= to && holders.some((holder) => holder.pid === pid),
  );
  // Without the database a holder can neither renew its lease nor learn whether its attempt was recorded.
  const databaseOutage = faults.find(
    ({ server, at, repairedAt }) => server === 'postgres' && at <= to && repairedAt >= from,
  );
  return (faultInHolder ?? databaseOutage)?.kind;
}

const unknownAttemptsOf = ({ attempts }) => attempts.filter(({ outcome }) => outcome === 'unknown');

function* checkUnknowns(facts) {
  for (const call of facts.calls) {
    const attempts = unknownAttemptsOf(call);
    if (call.status === 'unknown' && attempts.length === 0 && !call.repeat_of)
      yield ['unexplained unknown', `Call ${call.id} has no attempt in doubt`];
    for (const attempt of attempts.filter((each) => !causeOf(call, each, facts))) {
      yield [
        'unexplained unknown',
        `No fault struck attempt ${attempt.number} of call ${call.id} (${attempt.error?.code})`,
      ];
    }
  }
}

/** The cause of each call that ended `unknown`. */
function causesOfUnknowns(facts) {
  return facts.calls
    .filter(({ status, repeat_of }) => status === 'unknown' && !repeat_of)
    .map(
      (call) => unknownAttemptsOf(call).map((attempt) => causeOf(call, attempt, facts))[0] ?? 'unexplained',
    );
}

module.exports = { causesOfUnknowns, checkUnknowns };
