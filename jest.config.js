const { availableParallelism } = require('node:os');

const swc = {
  jsc: {
    parser: { syntax: 'typescript', decorators: true },
    transform: { legacyDecorator: true, decoratorMetadata: true, useDefineForClassFields: false },
    target: 'es2022',
  },
  module: { type: 'commonjs' },
};

module.exports = {
  testEnvironment: 'node',
  roots: ['<rootDir>/libs', '<rootDir>/services', '<rootDir>/test'],
  testMatch: ['**/*.spec.ts'],
  moduleNameMapper: {
    '^#([a-z]+)$': '<rootDir>/libs/$1/src',
    // A worker thread is outside Jest, so it runs what was built.
    '^\\./convert\\.worker$': '<rootDir>/dist/services/registry/src/imports/converting/convert.worker.js',
    '^\\./normalise\\.worker$': '<rootDir>/dist/services/registry/src/definitions/normalise.worker.js',
    '^\\./schema\\.worker$': '<rootDir>/dist/libs/schema/src/thread/schema.worker.js',
  },
  transform: { '\\.[jt]s$': ['@swc/jest', swc] },
  // Nest ships as ES modules only, and the span exporter loads Node's HTTP module with import().
  transformIgnorePatterns: ['node_modules/(?!.*(@nestjs/|path-to-regexp/|otlp-exporter-base/))'],
  globalSetup: '<rootDir>/libs/testing/src/jest/global-setup.ts',
  globalTeardown: '<rootDir>/libs/testing/src/jest/global-teardown.ts',
  // Most tests wait on servers, so no core is left idle for the parent.
  maxWorkers: Math.min(availableParallelism(), 8),
  // A worker's heap grows with the files that it has run, to over 2 GB. Past this size it is replaced between files.
  workerIdleMemoryLimit: '1GB',
  testTimeout: 120_000,
};
