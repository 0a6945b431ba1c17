import { Injectable } from '@nestjs/common';
import type { Model, Setup, UsageEntry } from '#contracts';
import { Metrics } from '#telemetry';
import type { Generation } from '../machine/state';
import type { ModelOutcome, TokenCounts } from '../providers';
import { reportedTokens } from './usage';

interface Measurement {
  noteText(text: string): void;
  end(outcome: ModelOutcome, usage: UsageEntry | undefined): void;
}

/** Measures each request to a model, in the process that makes it. */
@Injectable()
export class ModelMetrics {
  private readonly calls;
  private readonly retries;
  private readonly fallbacks;
  private readonly passedOver;
  private readonly tokens;
  private readonly cachedTokens;
  private readonly cost;
  private readonly durations;
  private readonly firstTokens;
  private readonly models;

  constructor(metrics: Metrics) {
    this.calls = metrics.counter('toolbus_model_calls_total', 'Requests to models.', ['model', 'outcome']);
    this.retries = metrics.counter('toolbus_model_retries_total', 'Requests after a failed one.', ['model']);
    this.fallbacks = metrics.counter(
      'toolbus_model_fallbacks_total',
      "Requests to a fallback in this model's place.",
      ['model'],
    );
    this.passedOver = metrics.counter(
      'toolbus_model_passed_over_total',
      'Times that a model was not asked, because it has been failing.',
      ['model'],
    );
    this.cachedTokens = metrics.counter(
      'toolbus_model_cached_tokens_total',
      "Input tokens read from or written to a provider's cache.",
      ['model', 'operation'],
    );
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
      for (const counter of [this.retries, this.fallbacks, this.passedOver]) counter.inc({ model }, 0);
      this.addUsage(model, {}, undefined);
    });
  }

  countChoice(chosen: Model, passedOver: Model[], { model: first }: Setup): void {
    if (first && chosen !== first) this.fallbacks.inc({ model: this.models.labelOf(first.model) });
    for (const { model } of passedOver) this.passedOver.inc({ model: this.models.labelOf(model) });
  }

  measure({ model: id }: Model, { retry, traceparent }: Generation): Measurement {
    const model = this.models.labelOf(id);
    const start = performance.now();
    let hasText = false;
    if (retry) this.retries.inc({ model });
    return {
      noteText: (text) => {
        if (hasText || text === '') return;
        hasText = true;
        this.firstTokens.observe({ model }, performance.now() - start, traceparent);
      },
      end: (outcome, usage) => {
        this.calls.inc({ model, outcome: 'reply' in outcome ? 'succeeded' : outcome.failure.code });
        this.durations.observe({ model }, performance.now() - start, traceparent);
        if (usage) this.addUsage(model, usage.amounts, reportedTokens(outcome));
      },
    };
  }

  /** For a suite's run. What it costs is real, but its failures and slow replies are no reason for an alert. */
  measureUsage({ model: id }: Model): Measurement {
    return {
      noteText: () => undefined,
      end: (outcome, usage) => {
        if (usage) this.addUsage(this.models.labelOf(id), usage.amounts, reportedTokens(outcome));
      },
    };
  }

  private addUsage(model: string, amounts: UsageEntry['amounts'], tokens: TokenCounts | undefined): void {
    this.cachedTokens.inc({ model, operation: 'read' }, tokens?.cache_read_tokens ?? 0);
    this.cachedTokens.inc({ model, operation: 'write' }, tokens?.cache_write_tokens ?? 0);
    this.tokens.inc({ model, direction: 'input' }, amounts.input_tokens ?? 0);
    this.tokens.inc({ model, direction: 'output' }, amounts.output_tokens ?? 0);
    this.cost.inc({ model }, amounts.model_cost_micros ?? 0);
  }
}
