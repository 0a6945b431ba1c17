# promtool test rules alerts.test.yml
rule_files: [alerts.yml]

tests:
  - name: a service is down when no replica is ready, or none is left
    interval: 1m
    input_series:
      - { series: 'toolbus_service_ready{service="gateway", instance="a"}', values: 1x10 }
      - { series: 'toolbus_service_ready{service="gateway", instance="b"}', values: 0x10 }
      - { series: 'toolbus_service_ready{service="registry"}', values: 1x10 }
      - { series: 'toolbus_service_ready{service="orchestrator"}', values: 1 1 0 1x7 }
      - { series: 'toolbus_service_ready{service="executor"}', values: 1x4 0x5 }
      - { series: 'toolbus_service_ready{service="synthesizer"}', values: 1x4 stale }
      - { series: 'toolbus_service_ready{service="billing"}', values: 1x10 }
    alert_rule_test:
      - { alertname: ToolbusServiceDown, eval_time: 2m }
      - { alertname: ToolbusServiceDown, eval_time: 6m }
      - alertname: ToolbusServiceDown
        eval_time: 8m
        exp_alerts:
          - exp_labels: { severity: critical, service: executor }
            exp_annotations: { summary: No replica of executor is ready. }
          - exp_labels: { severity: critical, service: synthesizer }
            exp_annotations: { summary: No replica of synthesizer is ready. }

  - name: "requests fail by Toolbus's faults, not by the client's"
    interval: 1m
    input_series:
      - { series: 'toolbus_requests_total{outcome="ok"}', values: 0+50x30 }
      - { series: 'toolbus_requests_total{outcome="invalid_request"}', values: 0+40x30 }
      - { series: 'toolbus_requests_total{outcome="unavailable"}', values: 0x15 10+10x14 }
    alert_rule_test:
      - { alertname: ToolbusRequestsFailing, eval_time: 15m }
      - alertname: ToolbusRequestsFailing
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: Toolbus fails 10% of requests. }

  - name: a backlog that two replicas report is not added up
    interval: 1m
    input_series:
      - series: toolbus_backlog_age_seconds{service="executor", queue="calls", instance="a"}
        values: 40x9 90x10
      - series: toolbus_backlog_age_seconds{service="executor", queue="calls", instance="b"}
        values: 40x9 90x10
    alert_rule_test:
      - { alertname: ToolbusBacklogOld, eval_time: 14m }
      - alertname: ToolbusBacklogOld
        eval_time: 16m
        exp_alerts:
          - exp_labels: { severity: warning, service: executor, queue: calls }
            exp_annotations: { summary: Work in the queue calls has waited 1m 30s for executor. }

  - name: one unknown call is reported, even the first of a process, and not again after a missed scrape
    interval: 1m
    input_series:
      - { series: 'toolbus_calls_total{tool="refund", status="unknown"}', values: 0x19 1x9 stale _ 1x30 }
      - { series: 'toolbus_calls_total{tool="book", status="unknown"}', values: _x20 1x40 }
      - { series: 'toolbus_calls_total{tool="search", status="unknown"}', values: _x20 0x40 }
    alert_rule_test:
      - { alertname: ToolbusUnknownCalls, eval_time: 19m }
      - alertname: ToolbusUnknownCalls
        eval_time: 21m
        exp_alerts:
          - exp_labels: { severity: warning, tool: refund }
            exp_annotations: { summary: Calls of refund may or may not have taken effect. }
          - exp_labels: { severity: warning, tool: book }
            exp_annotations: { summary: Calls of book may or may not have taken effect. }
      - { alertname: ToolbusUnknownCalls, eval_time: 45m }

  - name: dead letters are reported until they are gone
    interval: 1m
    input_series:
      - { series: 'toolbus_dead_letters{instance="a"}', values: 2x5 0x5 }
      - { series: 'toolbus_dead_letters{instance="b"}', values: 2x5 0x5 }
    alert_rule_test:
      - alertname: ToolbusDeadLetters
        eval_time: 3m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations: { summary: 'Events that no service could handle: 2.' }
      - { alertname: ToolbusDeadLetters, eval_time: 7m }

  - name: a few failures on a quiet day are no alert
    interval: 1m
    input_series:
      - { series: 'toolbus_turns_total{status="failed"}', values: 0+0.2x20 }
      - { series: 'toolbus_calls_total{tool="refund", status="failed"}', values: 0+0.2x20 }
      - { series: 'toolbus_model_calls_total{model="small", outcome="model_error"}', values: 0+0.2x20 }
    alert_rule_test:
      - { alertname: ToolbusTurnsFailing, eval_time: 20m }
      - { alertname: ToolbusToolFailing, eval_time: 20m }
      - { alertname: ToolbusModelFailing, eval_time: 20m }

  - name: failures count, and cancellations, rejections and interruptions do not
    interval: 1m
    input_series:
      - { series: 'toolbus_turns_total{status="failed"}', values: 0+2x20 }
      - { series: 'toolbus_turns_total{status="cancelled"}', values: 0+8x20 }
      - { series: 'toolbus_calls_total{tool="refund", status="failed"}', values: 0+5x20 }
      - { series: 'toolbus_calls_total{tool="refund", status="succeeded"}', values: 0+5x20 }
      - { series: 'toolbus_calls_total{tool="book", status="failed"}', values: 0+1x20 }
      - { series: 'toolbus_calls_total{tool="book", status="rejected"}', values: 0+9x20 }
      - { series: 'toolbus_model_calls_total{model="small", outcome="model_unavailable"}', values: 0+4x20 }
      - { series: 'toolbus_model_calls_total{model="small", outcome="succeeded"}', values: 0+6x20 }
      - { series: 'toolbus_model_calls_total{model="large", outcome="aborted"}', values: 0+9x20 }
    alert_rule_test:
      - alertname: ToolbusTurnsFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations: { summary: 20% of turns fail. }
      - alertname: ToolbusToolFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, tool: refund }
            exp_annotations: { summary: 50% of the calls of refund fail. }
      - alertname: ToolbusModelFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, model: small }
            exp_annotations: { summary: 40% of the requests to small fail. }

  - name: a model that is passed over for minutes is reported, and one that soon came back is not
    interval: 1m
    input_series:
      - { series: 'toolbus_model_passed_over_total{model="large"}', values: 0+30x10 }
      - { series: 'toolbus_model_passed_over_total{model="small"}', values: 0+0x7 30+0x2 }
    alert_rule_test:
      - alertname: ToolbusModelPassedOver
        eval_time: 10m
        exp_alerts:
          - exp_labels: { severity: warning, model: large }
            exp_annotations: { summary: 'large keeps failing, and fallbacks answer in its place.' }

  - name: a model is slow when most of its replies are
    interval: 1m
    input_series:
      - { series: 'toolbus_model_first_token_seconds_bucket{model="large", le="5"}', values: 0+2x20 }
      - { series: 'toolbus_model_first_token_seconds_bucket{model="large", le="10"}', values: 0+10x20 }
      - { series: 'toolbus_model_first_token_seconds_bucket{model="large", le="+Inf"}', values: 0+10x20 }
      - { series: 'toolbus_model_first_token_seconds_bucket{model="small", le="5"}', values: 0+8x20 }
      - { series: 'toolbus_model_first_token_seconds_bucket{model="small", le="10"}', values: 0+10x20 }
      - { series: 'toolbus_model_first_token_seconds_bucket{model="small", le="+Inf"}', values: 0+10x20 }
    alert_rule_test:
      - alertname: ToolbusModelSlow
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, model: large }
            exp_annotations: { summary: Half of the replies of large take over 5 s to begin. }

  - name: refusals and failed reads must go on to be reported
    interval: 1m
    input_series:
      - { series: 'toolbus_quota_refusals_total{limit="tokens_per_month"}', values: 0+1x20 }
      - { series: 'toolbus_quota_refusals_total{limit="requests_per_minute"}', values: 0x9 500x10 }
      - { series: 'toolbus_failed_gauge_reads_total{source="calls"}', values: 0+4x20 }
      - { series: 'toolbus_failed_gauge_reads_total{source="bus"}', values: 0x18 1 1 }
    alert_rule_test:
      - alertname: ToolbusQuotaRefusals
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: info, limit: tokens_per_month }
            exp_annotations: { summary: A tenant keeps running into tokens_per_month. }
      - alertname: ToolbusGaugesMissing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, source: calls }
            exp_annotations: { summary: 'The gauges of calls cannot be read, so a backlog may go unseen.' }

  - name: many failed refreshes are reported, and a few ended connections are not
    interval: 1m
    input_series:
      - { series: 'toolbus_token_refreshes_total{outcome="succeeded"}', values: 0+4x20 }
      - { series: 'toolbus_token_refreshes_total{outcome="failed"}', values: 0+5x20 }
      - { series: 'toolbus_token_refreshes_total{outcome="ended"}', values: 0+1x20 }
    alert_rule_test:
      - alertname: ToolbusRefreshesFailing
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: warning, outcome: failed }
            exp_annotations: { summary: 50% of token refreshes have the outcome failed. }
