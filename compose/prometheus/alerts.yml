groups:
  - name: pail
    rules:
      - alert: PailDown
        expr: up{job="pail"} == 0
        for: 1m
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.instance }} does not answer" }

      - alert: PailQueriesFail
        expr: |
          sum by (instance) (rate(pail_queries_total{status="error"}[5m])) / sum by (instance) (rate(pail_queries_total[5m])) > 0.25
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Over a quarter of the queries fail on {{ $labels.instance }}" }

      - alert: PailQueriesAreSlow
        expr: histogram_quantile(0.95, sum by (instance, le) (rate(pail_query_duration_seconds_bucket[5m]))) > 60
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Over one query in twenty takes a minute on {{ $labels.instance }}" }

      # The caches give way to queries, so their memory does not count.
      - alert: PailMemoryIsShort
        expr: (pail_memory_bytes - pail_cache_bytes - pail_result_cache_bytes - pail_metadata_cache_bytes) / pail_memory_limit_bytes > 0.9
        for: 10m
        labels: { severity: warning }
        annotations: { summary: "Queries hold nearly all of --memory-limit on {{ $labels.instance }}" }

      - alert: PailKeepsSpilling
        expr: rate(pail_spill_bytes_total[5m]) > 10e6
        for: 30m
        labels: { severity: info }
        annotations: { summary: "Queries on {{ $labels.instance }} would be faster with more memory" }

      - alert: PailRefreshesFail
        expr: increase(pail_materialized_view_refreshes_total{kind="failed"}[30m]) > 1
        labels: { severity: warning }
        annotations: { summary: "A materialized view cannot be refreshed on {{ $labels.instance }}" }
