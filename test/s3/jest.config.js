const { resolve } = require('node:path');
const base = require('../../jest.config');

module.exports = {
  ...base,
  rootDir: resolve(__dirname, '../..'),
  roots: ['<rootDir>/test'],
  testMatch: ['**/test/s3/*.check.ts', '**/test/e2e/files/{store,lifecycle}.spec.ts'],
  testTimeout: 300_000,
  setupFilesAfterEnv: ['<rootDir>/test/s3/with-bucket.ts'],
  // The SDK loads Node's own modules with import(), which Jest runs only once it is compiled.
  transformIgnorePatterns: base.transformIgnorePatterns.map((pattern) =>
    pattern.replace('@nestjs', '@nestjs|@smithy|@aws-sdk'),
  ),
};
