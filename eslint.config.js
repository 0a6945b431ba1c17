const js = require('@eslint/js');
const reactHooks = require('eslint-plugin-react-hooks');
const globals = require('globals');
const typescript = require('typescript-eslint');
const serviceBoundaries = require('./scripts/lint/service-boundaries');

module.exports = typescript.config(
  { ignores: ['dist', 'coverage', '.toolbus', '.cache'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  {
    files: ['{libs,services}/**/*.{js,ts,tsx}'],
    plugins: { toolbus: { rules: { 'service-boundaries': serviceBoundaries } } },
    rules: { 'toolbus/service-boundaries': 'error' },
  },
  {
    files: ['**/*.{ts,tsx,mts}'],
    extends: [typescript.configs.recommended],
    rules: {
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }],
    },
  },
  {
    files: ['{libs,services}/*/src/**/*.ts'],
    ignores: ['**/*.spec.ts', 'libs/testing/**', 'services/console/**'],
    languageOptions: { parserOptions: { project: 'tsconfig.json', tsconfigRootDir: __dirname } },
    rules: {
      '@typescript-eslint/no-floating-promises': 'error',
      '@typescript-eslint/no-misused-promises': 'error',
      '@typescript-eslint/explicit-module-boundary-types': 'error',
    },
  },
  {
    files: ['services/console/src/**/*.{ts,tsx}'],
    ignores: ['**/*.spec.ts'],
    plugins: { 'react-hooks': reactHooks },
    languageOptions: { globals: globals.browser },
    rules: {
      'react-hooks/rules-of-hooks': 'error',
      'react-hooks/exhaustive-deps': 'error',
      '@typescript-eslint/explicit-module-boundary-types': 'error',
      'no-restricted-syntax': [
        'error',
        {
          selector: 'JSXAttribute[name.name="dangerouslySetInnerHTML"]',
          message: 'Text never runs as markup.',
        },
        {
          selector: 'Property[key.name="refetchInterval"]',
          message: "Polling uses up the tenant's requests. List the path in api/live/watched-paths.ts.",
        },
      ],
      'no-restricted-properties': [
        'error',
        { object: 'JSON', property: 'parse', message: "It rounds big numbers. Use #json's parseJson." },
      ],
    },
  },
  {
    files: ['**/*.spec.ts', 'test/**', 'libs/testing/**'],
    languageOptions: { globals: globals.jest },
    rules: { '@typescript-eslint/no-explicit-any': 'off' },
  },
);
