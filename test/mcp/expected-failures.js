// What does not pass, as `scenario` or `scenario:check`, with `*` for any text. docs/mcp.md gives the reasons in full.
const EXPECTED_FAILURES = {
  server: {
    'No prompts, completions or logs': [
      'prompts-*',
      'completion-complete',
      'logging-set-level',
      'tools-call-with-logging',
      'caching:sep-2549-prompts-list-caching-hints',
      'server-stateless:sep-2575-server-no-log-without-loglevel',
    ],
    'The only resources are calls': ['resources-read-*', 'resources-templates-read', 'resources-*subscribe'],
    'No requests to the client': [
      'tools-call-sampling',
      'tools-call-elicitation',
      'elicitation-*',
      'input-required-result-basic-*',
      'input-required-result-capability-check',
      'input-required-result-ignore-extra-params',
      'input-required-result-missing-input-response',
      'input-required-result-multi*',
      'input-required-result-non-tool-request',
      'input-required-result-request-state',
      'input-required-result-result-type',
      'input-required-result-tampered-state',
      'server-stateless:sep-2575-server-rejects-undeclared-capability',
      'server-stateless:sep-2575-missing-capability-http-400',
      'server-stateless:sep-2575-http-server-no-independent-requests-on-stream',
    ],
    'Gap: no progress': ['tools-call-with-progress'],
    'No sessions or streams': [
      'server-session-lifecycle',
      'server-sse-polling',
      'server-sse-multiple-streams:server-sse-multiple-streams-session',
    ],
    'No x-mcp-header in listed schemas': ['http-custom-header-server-validation'],
    'Gap: no tasks': ['tasks-*'],
  },
  client: {
    'Gap: no answers to questions': [
      'elicitation-sep1034-client-defaults',
      'sep-2322-client-request-state:sep-2322-client-request-state-echoed',
      'sep-2322-client-request-state:sep-2322-client-jsonrpc-id-different',
      'sep-2322-client-request-state:sep-2322-client-no-state-omitted',
    ],
    'Gap: a call never starts a new consent': [
      'auth/scope-step-up:scope-step-up-escalation',
      'auth/scope-step-up:sep-2350-scope-union-on-reauth',
      'auth/authorization-server-migration:sep-2352-reregister-on-as-change',
    ],
    'Gap: no client metadata document': ['auth/basic-cimd:cimd-client-id-used'],
    'Gap: no extensions for signing in': [
      'auth/client-credentials-jwt',
      'auth/dpop*',
      'auth/enterprise-managed-authorization',
      'auth/wif-jwt-bearer',
    ],
  },
};

module.exports = { EXPECTED_FAILURES };
