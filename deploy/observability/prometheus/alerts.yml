# docs/runbook.md has a section under each alert's name. alerts.test.yml holds their tests.
groups:
  - name: toolbus
    rules:
      - alert: ToolbusServiceDown
        expr: |
          max by (service) (toolbus_service_ready) == 0
            or absent(toolbus_service_ready{service="gateway"})
            or absent(toolbus_service_ready{service="registry"})
            or absent(toolbus_service_ready{service="orchestrator"})
            or absent(toolbus_service_ready{service="executor"})
            or absent(toolbus_service_ready{service="synthesizer"})
            or absent(toolbus_service_ready{service="billing"})
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: No replica of {{ $labels.service }} is ready.

      - alert: ToolbusRequestsFailing
        expr: |
          sum(rate(toolbus_requests_total{outcome=~"internal|unavailable"}[5m]))
            / sum(rate(toolbus_requests_total[5m])) > 0.05
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Toolbus fails {{ $value | humanizePercentage }} of requests.

      - alert: ToolbusBacklogOld
        expr: max by (service, queue) (toolbus_backlog_age_seconds) > 60
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: Work in the queue {{ $labels.queue }} has waited {{ $value | humanizeDuration }} for {{ $labels.service }}.

      - alert: ToolbusUnknownCalls
        # The second half finds a series that was above 0 when it was first scraped, which has no increase.
        expr: |
          sum by (tool) (
            increase(toolbus_calls_total{status="unknown"}[15m]) > 0
              or (toolbus_calls_total{status="unknown"} > 0
                unless last_over_time(toolbus_calls_total{status="unknown"}[1h] offset 15m))
          )
        labels: { severity: warning }
        annotations:
          summary: Calls of {{ $labels.tool }} may or may not have taken effect.

      - alert: ToolbusDeadLetters
        expr: max(toolbus_dead_letters) > 0
        for: 1m
        labels: { severity: warning }
        annotations:
          summary: 'Events that no service could handle: {{ $value }}.'

      - alert: ToolbusTurnsFailing
        expr: |
          sum(rate(toolbus_turns_total{status="failed"}[10m])) / sum(rate(toolbus_turns_total[10m])) > 0.1
            and sum(increase(toolbus_turns_total{status="failed"}[10m])) > 5
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: '{{ $value | humanizePercentage }} of turns fail.'

      - alert: ToolbusToolFailing
        expr: |
          sum by (tool) (rate(toolbus_calls_total{status=~"failed|unknown"}[10m]))
            / sum by (tool) (rate(toolbus_calls_total[10m])) > 0.25
            and sum by (tool) (increase(toolbus_calls_total{status=~"failed|unknown"}[10m])) > 5
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value | humanizePercentage }} of the calls of {{ $labels.tool }} fail.'

      - alert: ToolbusRefreshesFailing
        expr: |
          sum by (outcome) (rate(toolbus_token_refreshes_total{outcome!="succeeded"}[10m]))
            / scalar(sum(rate(toolbus_token_refreshes_total[10m]))) > 0.25
            and sum by (outcome) (increase(toolbus_token_refreshes_total{outcome!="succeeded"}[10m])) > 5
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value | humanizePercentage }} of token refreshes have the outcome {{ $labels.outcome }}.'

      - alert: ToolbusModelFailing
        expr: |
          sum by (model) (rate(toolbus_model_calls_total{outcome!~"succeeded|aborted"}[10m]))
            / sum by (model) (rate(toolbus_model_calls_total[10m])) > 0.25
            and sum by (model) (increase(toolbus_model_calls_total{outcome!~"succeeded|aborted"}[10m])) > 5
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $value | humanizePercentage }} of the requests to {{ $labels.model }} fail.'

      - alert: ToolbusModelPassedOver
        expr: sum by (model) (rate(toolbus_model_passed_over_total[2m])) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: '{{ $labels.model }} keeps failing, and fallbacks answer in its place.'

      - alert: ToolbusModelSlow
        expr: histogram_quantile(0.5, sum by (model, le) (rate(toolbus_model_first_token_seconds_bucket[10m]))) > 5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Half of the replies of {{ $labels.model }} take over 5 s to begin.

      - alert: ToolbusQuotaRefusals
        expr: sum by (limit) (rate(toolbus_quota_refusals_total[5m])) > 0
        for: 15m
        labels: { severity: info }
        annotations:
          summary: A tenant keeps running into {{ $labels.limit }}.

      - alert: ToolbusGaugesMissing
        expr: sum by (source) (rate(toolbus_failed_gauge_reads_total[2m])) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: The gauges of {{ $labels.source }} cannot be read, so a backlog may go unseen.
