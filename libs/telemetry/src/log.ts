import { type Bindings, type LogFn, pino, stdSerializers, stdTimeFunctions } from 'pino';
import { currentSpanContext } from './traceparent';

/** Takes one line of JSON at a time. */
export interface LogDestination {
  write(line: string): unknown;
}

/** The part of pino that services use. It is a class so that it can be injected. */
export abstract class Log {
  abstract trace: LogFn;
  abstract debug: LogFn;
  abstract info: LogFn;
  abstract warn: LogFn;
  abstract error: LogFn;
  abstract fatal: LogFn;
  abstract child(bindings: Bindings): Log;
}

export function createLog(level: string, destination: LogDestination = process.stdout): Log {
  return pino(
    {
      level,
      timestamp: stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      serializers: { err: errorFields },
      mixin: traceFields,
    },
    destination,
  );
}

function traceFields(): object {
  const context = currentSpanContext();
  return context ? { trace_id: context.traceId, span_id: context.spanId } : {};
}

/** Libraries attach query parameters, rows and request headers to their errors. None of that is logged. */
function errorFields(error: Error): object {
  if (typeof error?.message !== 'string') return { message: String(error) };
  const { type, message, stack, code } = stdSerializers.err(error);
  return { type, message, stack, code };
}
