import { Injectable } from '@nestjs/common';
import { CreateToolPreview, SynthesizeSample } from '#contracts';
import type { CallRecord, PayloadOf, ToolPreview } from '#contracts';
import { handle, type Reply } from '../requests/api-request';
import { ServiceClient } from '../requests/service-client';

type Request = PayloadOf<typeof CreateToolPreview>;

@Injectable()
export class ToolPreviewHandlers {
  readonly handlers = [handle(CreateToolPreview, (request, { signal }) => this.create(request, signal))];

  constructor(private readonly services: ServiceClient) {}

  private async create(request: Request, signal: AbortSignal): Promise<Reply<ToolPreview>> {
    const { sample, ...settings } = request.body;
    const { body } = await this.services.forward(CreateToolPreview, { ...request, body: settings }, signal);
    if (!sample || body.errors.length > 0) return { status: 200, body };
    const shown = await this.services.request(SynthesizeSample, sampleRecordOf(request), signal);
    return { status: 200, body: { ...body, ...shown } };
  }
}

function sampleRecordOf({ request_id: id, caller, body }: Request): CallRecord {
  const { inputs, outputs, result, sample } = body;
  const call: CallRecord['call'] = {
    id,
    tool: 'preview',
    tool_version: null,
    status: 'succeeded',
    arguments: sample?.arguments ?? {},
    output: sample?.output ?? null,
    attempts: [],
    trace_id: '',
    created_at: new Date().toISOString(),
  };
  const scope = { variables: sample?.variables ?? {}, system: {} };
  return { tenant_id: caller.tenant_id, revision: 1, call, inputs, outputs, result, scope };
}
