module.exports = {
  forbidden: [
    { name: 'no-import-cycles', severity: 'error', from: {}, to: { circular: true } },
    {
      name: 'no-unresolved-imports',
      comment: 'An import that is not resolved to its source could hide a cycle.',
      severity: 'error',
      from: { path: '^(libs|services)/[^/]+/src/' },
      to: { couldNotResolve: true, path: '^[.#]' },
    },
  ],
  options: {
    // Type-only imports count too.
    tsPreCompilationDeps: true,
    tsConfig: { fileName: require.resolve('./scripts/lint/tsconfig.json') },
    exclude: { path: 'node_modules|^dist/' },
    skipAnalysisNotInRules: true,
  },
};
