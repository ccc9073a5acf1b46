# A labelled counter appears only with its first event, which increase() cannot see. Hence the
# `unless ... offset` in some rules.

groups:
  - name: nymgate
    rules:
      - alert: NymgateDown
        expr: up{job="nymgate"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped. Check the process and the metrics token."

      - alert: NymgateDependencyDown
        expr: nymgate_dependency_up == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} gets no answer from its {{ $labels.dependency }}."

      - alert: NymgateErrors
        expr: |
          sum(rate(nymgate_requests_total{route=~"/v1/.*",status=~"5.."}[5m]))
            / sum(rate(nymgate_requests_total{route=~"/v1/.*"}[5m])) > 0.05
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of calls fail. The log gives each one's error code."

      - alert: NymgateSlow
        expr: histogram_quantile(0.95, sum by (le, instance) (rate(nymgate_overhead_seconds_bucket[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} holds one call in twenty for over a second. Check the detector's load."

      - alert: NymgateProcessesDying
        expr: increase(nymgate_sidecar_restarts_total[15m]) > 1 or increase(nymgate_worker_restarts_total[15m]) > 1
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps replacing its detector or a worker. Check its memory limit."

      - alert: NymgateBreakerOpened
        expr: |
          sum by (provider) (
            increase(nymgate_breaker_transitions_total{state="opened"}[10m]) > 0
            or (nymgate_breaker_transitions_total{state="opened"} unless nymgate_breaker_transitions_total offset 10m)
          )
        labels: {severity: warning}
        annotations:
          summary: "Calls are being kept away from {{ $labels.provider }}, which keeps failing."

      - alert: NymgateQuotaReached
        expr: |
          sum by (scope, metric) (
            increase(nymgate_quota_transitions_total{state="hard-exceeded"}[10m]) > 0
            or (nymgate_quota_transitions_total{state="hard-exceeded"} unless nymgate_quota_transitions_total offset 10m)
          )
        labels: {severity: warning}
        annotations:
          summary: "A {{ $labels.scope }} reached its cap on {{ $labels.metric }}. The tenant's events say which."

      - alert: NymgatePseudonymsUnrestored
        expr: sum(increase(nymgate_unrestored_pseudonyms_total[1h])) / sum(increase(nymgate_redactions_total[1h])) > 0.01
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "Users are seeing pseudonyms: a model garbles or invents them."
