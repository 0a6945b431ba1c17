import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { ToolbusError } from '#contracts';
import type { Conversion, ConversionJob } from './convert';
import type { WorkerAnswer } from './convert.worker';

const BOUNDS = { timeMs: 180_000, memoryMb: 1024 };

/** Whatever the source holds, it costs the registry one thread for a bounded time. */
export async function convertInThread(
  job: ConversionJob,
  stopping: AbortSignal,
  { timeMs, memoryMb } = BOUNDS,
): Promise<Conversion> {
  const worker = new Worker(require.resolve('./convert.worker'), {
    workerData: job,
    resourceLimits: { maxOldGenerationSizeMb: memoryMb },
  });
  const deadline = AbortSignal.timeout(timeMs);
  try {
    const [answer] = (await once(worker, 'message', { signal: AbortSignal.any([stopping, deadline]) })) as [
      WorkerAnswer,
    ];
    if ('conversion' in answer) return answer.conversion;
    throw new ToolbusError(answer.refusal.code, answer.refusal.message, answer.refusal.extras);
  } catch (error) {
    if (stopping.aborted) throw new ToolbusError('unavailable', 'The registry is stopping. Try again.');
    if (!deadline.aborted && (error as NodeJS.ErrnoException).code !== 'ERR_WORKER_OUT_OF_MEMORY')
      throw error;
    throw new ToolbusError(
      'too_large',
      `Reading the source takes more than ${timeMs / 1000} s or ${memoryMb} MB. Choose fewer operations with include, or give YAML as JSON.`,
    );
  } finally {
    // An error while the thread ends must not crash the process.
    void worker.on('error', () => undefined).terminate();
  }
}
