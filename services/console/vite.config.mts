import { resolve } from 'node:path';
import { defineConfig } from 'vite';

const ROOT = resolve(import.meta.dirname, '../..');

export default defineConfig({
  logLevel: 'warn',
  // The gateway puts a new nonce here for each request.
  html: { cspNonce: '__NONCE__' },
  resolve: {
    alias: [
      { find: /^#(contracts|json|placeholders)$/, replacement: `${ROOT}/libs/$1/src/index.ts` },
      { find: /^#sdk\//, replacement: `${ROOT}/libs/sdk/src/` },
    ],
  },
  server: { proxy: { '/v1': { target: 'http://127.0.0.1:8080', ws: true } } },
  build: {
    outDir: `${ROOT}/dist/console`,
    emptyOutDir: true,
    // The first with light-dark().
    target: ['chrome123', 'firefox120', 'safari17.5'],
    assetsInlineLimit: 0,
    reportCompressedSize: false,
    chunkSizeWarningLimit: 1000,
    rolldownOptions: {
      checks: { pluginTimings: false },
      // "use client" means nothing outside a server's renderer.
      onLog: (level, log, report) => log.code !== 'MODULE_LEVEL_DIRECTIVE' && report(level, log),
      // Importing one constant from a library must not bring all of it.
      treeshake: { moduleSideEffects: (id) => !id.startsWith(`${ROOT}/libs/`) },
    },
  },
});
