// What insights count, against the calls that ended and the requests that billing holds.

function* checkInsights({ tenants, calls }) {
  for (const { name, usage, insights } of tenants) {
    const { outcomes } = insights.calls;
    const statuses = calls.filter((call) => call.tenant === name).map(({ status }) => status);
    for (const status of new Set([...statuses, ...Object.keys(outcomes)])) {
      const [ended, counted] = [statuses.filter((each) => each === status).length, outcomes[status] ?? 0];
      if (ended !== counted)
        yield ['insight count', `${name} has ${ended} ${status} calls, and insights count ${counted}`];
    }
    const cost = insights.model_calls.cost_micros;
    if (cost !== usage.model_cost_micros)
      yield [
        'insight count',
        `${name} is billed ${usage.model_cost_micros} for models, and insights count ${cost}`,
      ];
  }
}

module.exports = { checkInsights };
