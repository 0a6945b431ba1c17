import type { NestFastifyApplication } from '@nestjs/platform-fastify';
import { Lifecycle, type ServiceDefinition } from '#runtime';
import { watchConnectionQueue } from './apis/http/connection-queue';
import { createHttpAdapter } from './apis/http/http-adapter';
import { HttpBuffers } from './apis/http/http-buffers';
import { lingerOnUnreadBodies } from './apis/http/lingering';
import { deferContinueOfUploads } from './apis/http/uploads';
import { APIS, GatewayModule } from './gateway.module';
import { AdmissionQueue } from './requests/admission-queue';

export const gateway: ServiceDefinition = {
  name: 'gateway',
  module: GatewayModule,
  http: {
    adapter: createHttpAdapter,
    async configure(app) {
      const server = (app as NestFastifyApplication).getHttpAdapter().getInstance();
      deferContinueOfUploads(server.server);
      lingerOnUnreadBodies(server, app.get(Lifecycle));
      app.get(HttpBuffers).addHooks(server);
      for (const api of APIS) app.get(api).addRoutes?.(server);
      // Admitting no new work for a moment lets the event loop accept the connections that are waiting.
      const admission = app.get(AdmissionQueue);
      watchConnectionQueue(server.server, (isQueueing) => admission.setPaused(isQueueing));
    },
    async listen(app) {
      for (const api of APIS) await app.get(api).listen?.();
    },
  },
};
