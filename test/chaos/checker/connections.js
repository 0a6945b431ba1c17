// Whose token each request carried, and why a user was asked for consent.

function* checkTokens({ requests, tools, calls, visitorOf }) {
  for (const { tool, ref, token } of requests) {
    const due = tools[tool].target?.api_key ? visitorOf(ref).account : undefined;
    if (token?.account !== due)
      yield [
        'wrong token',
        `${tool} ${ref} of ${due ?? 'nobody'} carried the token of ${token?.account ?? 'nobody'}`,
      ];
  }
  for (const { id, user, arguments: args } of calls) {
    if (args.ref && user !== visitorOf(args.ref).user)
      yield [
        'wrong user',
        `Call ${id} of ${visitorOf(args.ref).user ?? 'nobody'} is stored for ${user ?? 'nobody'}`,
      ];
  }
}

/**
 * The refreshes that the provider granted to a process which was killed before it had dealt with the reply. Nothing
 * else excuses the loss of a connection: not a freeze, and not a database outage.
 */
function killedRefreshes({ refreshes, refreshers, faults }) {
  return refreshes.flatMap((refresh) => {
    const sender = refreshers.findLast(({ token, at }) => token === refresh.token && at <= refresh.at);
    if (refresh.outcome !== 'granted' || !sender || sender.endedAt) return [];
    const kill = faults.find(({ pid, signal }) => pid === sender.pid && signal === 'SIGKILL');
    return kill ? { ...refresh, kill } : [];
  });
}

/** Whether the endpoint saw, before `time`, that the account was connected anew after `loss`. */
function hasRecovered(loss, time, requests) {
  return requests.some(
    ({ token, at }) =>
      at < time &&
      token?.account === loss.account &&
      token.grantId !== loss.grantId &&
      token.issuedAt > loss.at,
  );
}

function* checkLosses(facts) {
  const { refreshes, consentRequests, requests, faults, tenants, callWith } = facts;
  const killed = killedRefreshes(facts);
  const refused = refreshes.filter(({ outcome }) => outcome === 'invalid_grant');
  for (const { account, grantId, at } of refused) {
    if (!killed.some((loss) => loss.grantId === grantId && loss.kill.at <= at))
      yield [
        'lost connection',
        `The provider ended the grant of ${account}, though no kill struck its refresh`,
      ];
  }

  const newUsers = tenants.flatMap(({ users }) => users.filter(({ isImported }) => !isImported));
  const unconnected = [...killed, ...newUsers.map(({ account }) => ({ account, at: -Infinity }))];
  for (const { callId, account, at } of consentRequests) {
    const createdAt = Date.parse(callWith(callId)?.created_at);
    if (
      !unconnected.some(
        (loss) => loss.account === account && loss.at <= at && !hasRecovered(loss, createdAt, requests),
      )
    )
      yield ['lost connection', `Call ${callId} asked for the consent of ${account}, who was connected`];
  }

  const ledToConsent = (loss) =>
    consentRequests.some(({ account, at }) => account === loss.account && at >= loss.at);
  for (const loss of killed) {
    if (refused.some(({ grantId }) => grantId === loss.grantId) && !ledToConsent(loss))
      yield ['no consent asked', `${loss.account} lost their connection, and was not asked for consent`];
  }
  for (const fault of faults.filter(({ losesConnection }) => losesConnection)) {
    if (!killed.some((loss) => loss.kill === fault && ledToConsent(loss)))
      yield ['no consent asked', `"${fault.name}" led to no request for consent`];
  }
}

module.exports = { checkLosses, checkTokens, killedRefreshes };
