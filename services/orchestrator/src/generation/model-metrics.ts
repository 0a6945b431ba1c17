import { Injectable } from '@nestjs/common';
import type { Model, UsageEntry } from '#contracts';
import { Metrics } from '#telemetry';
import type { Generation } from '../machine/state';
import type { ModelOutcome } from '../providers';

interface Measurement {
  noteText(text: string): void;
  end(outcome: ModelOutcome, usage: UsageEntry | undefined): void;
}

/** Measures each request to a model, in the process that makes it. */
@Injectable()
export class ModelMetrics {
  private readonly calls;
  private readonly retries;
  private readonly tokens;
  private readonly cost;
  private readonly durations;
  private readonly firstTokens;
  private readonly models;

  constructor(metrics: Metrics) {
    this.calls = metrics.counter('toolbus_model_calls_total', 'Requests to models.', ['model', 'outcome']);
    this.retries = metrics.counter('toolbus_model_retries_total', 'Requests after a failed one.', ['model']);
    this.tokens = metrics.counter('toolbus_model_tokens_total', 'Tokens used.', ['model', 'direction']);
    this.cost = metrics.counter('toolbus_model_cost_micros_total', "At the models' prices.", ['model']);
    this.durations = metrics.durations('toolbus_model_call_duration_seconds', 'One request.', ['model']);
    this.firstTokens = metrics.durations(
      'toolbus_model_first_token_seconds',
      'From a request to the first text of its reply.',
      ['model'],
    );
    // Prometheus sees no increase in a series that is born above 0.
    this.models = metrics.labelLimiter((model) => {
      this.calls.inc({ model, outcome: 'succeeded' }, 0);
      this.retries.inc({ model }, 0);
      this.addUsage(model, {});
    });
  }

  measure({ model: id }: Model, { delayMs, traceparent }: Generation): Measurement {
    const model = this.models.labelOf(id);
    const start = performance.now();
    let hasText = false;
    if (delayMs !== undefined) this.retries.inc({ model });
    return {
      noteText: (text) => {
        if (hasText || text === '') return;
        hasText = true;
        this.firstTokens.observe({ model }, performance.now() - start, traceparent);
      },
      end: (outcome, usage) => {
        this.calls.inc({ model, outcome: 'reply' in outcome ? 'succeeded' : outcome.failure.code });
        this.durations.observe({ model }, performance.now() - start, traceparent);
        if (usage) this.addUsage(model, usage.amounts);
      },
    };
  }

  private addUsage(model: string, amounts: UsageEntry['amounts']): void {
    this.tokens.inc({ model, direction: 'input' }, amounts.input_tokens ?? 0);
    this.tokens.inc({ model, direction: 'output' }, amounts.output_tokens ?? 0);
    this.cost.inc({ model }, amounts.model_cost_micros ?? 0);
  }
}
