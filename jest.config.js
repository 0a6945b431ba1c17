const { availableParallelism } = require('node:os');

const swc = {
  jsc: {
    parser: { syntax: 'typescript', decorators: true },
    transform: { legacyDecorator: true, decoratorMetadata: true, useDefineForClassFields: false },
    target: 'es2022',
  },
  module: { type: 'commonjs' },
};

// Jest loads only CommonJS, so these are compiled. The span exporter loads Node's HTTP module with import().
const esModules = [
  ...['@nestjs', 'path-to-regexp', 'otlp-exporter-base', 'iconv-lite'],
  ...['openid-client', 'oauth4webapi', 'jose'],
  // oidc-provider, and what it depends on.
  ...[
    'oidc-provider',
    'nanoid',
    'quick-lru',
    'got',
    '@sindresorhus',
    '@szmarczak',
    'cacheable-lookup',
    'cacheable-request',
  ],
  ...[
    'form-data-encoder',
    'lowercase-keys',
    'mimic-response',
    'normalize-url',
    'p-cancelable',
    'responselike',
  ],
];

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
  transformIgnorePatterns: [`node_modules/(?!(.*/)?(${esModules.join('|')})/)`],
  globalSetup: '<rootDir>/libs/testing/src/jest/global-setup.ts',
  globalTeardown: '<rootDir>/libs/testing/src/jest/global-teardown.ts',
  // Most tests wait on servers, so no core is left idle for the parent.
  maxWorkers: Math.min(availableParallelism(), 8),
  // A worker's heap grows with the files that it has run, to over 2 GB. Past this size it is replaced between files.
  workerIdleMemoryLimit: '1GB',
  testTimeout: 120_000,
};
