module.exports = {
  // Beside those that package.json and the tools' own settings name.
  entry: [
    // The command loads the services by name.
    'services/*/src/index.ts',
    'services/console/{src/main.tsx,vite.config.mts}',
    'libs/sdk/test/types.mts',
    'scripts/start.js',
    'deploy/{compose/make-secrets,helm/files/stop-format-1}.js',
    'examples/**/*.{js,mts}',
    'test/console/*.journey.ts',
    'test/s3/{*.check.ts,jest.config.js}',
    // Run by .ci/production, or by a test as a process or preload.
    'test/production/{api-server,chart,compose,image,operations}.js',
    'test/bench/{fakes/{collector,server},large-inputs/stall-preload,peers/serve,profiling/preload,systems/without-insights-preload}.js',
    'test/chaos/preload/index.js',
    'test/e2e/bridge/server.js',
    'test/mcp/conformance-client.js',
  ],
  project: ['{libs,services,scripts,test}/**/*.{js,ts,tsx,mts}'],
  paths: { '#sdk/*': ['libs/sdk/src/*'], '#*': ['libs/*/src/index.ts'] },
  // These have a package.json of their own.
  ignore: ['test/bench/peers/**', 'test/clients/stock/**'],
  ignoreBinaries: ['openssl'],
  // One is named only in CSS. The other is for `nest generate` and `nest build`.
  ignoreDependencies: ['@fontsource-variable/inter', '@nestjs/cli'],
};
