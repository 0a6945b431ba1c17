import { CreateCall, CreateCompletionTurn, CreateModelCall, CreateTurn, CreateWorkflowRun } from '#contracts';
import { CancelTurn, CreateSuiteRun, GetTurn } from '#contracts';
import { RequestPipeline } from './request-pipeline';

function stoppedAt(operation) {
  const authenticator = { authenticate: () => Promise.reject(new Error('key check')) };
  const fullQueue = { acquire: () => Promise.reject(new Error('admission queue')) };
  const metrics = { counter: () => ({ inc() {} }) };
  const pipeline = Reflect.construct(RequestPipeline, [authenticator, fullQueue, {}, new Map(), metrics]);
  return pipeline.perform(operation, { key: 'key' }).catch((error) => error.message);
}

test('turns, runs and calls, also those of MCP clients, pass the admission queue, and other requests do not', async () => {
  for (const operation of [
    CreateTurn,
    CreateCompletionTurn,
    CreateCall,
    CreateModelCall,
    CreateWorkflowRun,
    CreateSuiteRun,
  ]) {
    expect([operation.id, await stoppedAt(operation)]).toEqual([operation.id, 'admission queue']);
  }
  for (const operation of [GetTurn, CancelTurn]) expect(await stoppedAt(operation)).toBe('key check');
});
