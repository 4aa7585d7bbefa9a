# For `promtool test rules`. Each alert has an instance that is in trouble, and one that only comes near.
rule_files: [../../compose/prometheus/alerts.yml]
evaluation_interval: 1m

tests:
  - interval: 1m
    input_series:
      - { series: 'up{job="pail", instance="bad"}', values: 0x40 }
      - { series: 'up{job="pail", instance="near"}', values: 1x38 0 1 }
      - { series: 'pail_queries_total{instance="bad", status="ok"}', values: 0+60x40 }
      - { series: 'pail_queries_total{instance="bad", status="error"}', values: 0+30x40 }
      - { series: 'pail_queries_total{instance="near", status="ok"}', values: 0+60x40 }
      - { series: 'pail_queries_total{instance="near", status="error"}', values: 0+15x40 }
      - { series: 'pail_queries_total{instance="idle", status="error"}', values: 9x40 }
      - { series: 'pail_query_duration_seconds_bucket{instance="bad", le="65.536"}', values: 0+90x40 }
      - { series: 'pail_query_duration_seconds_bucket{instance="bad", le="+Inf"}', values: 0+100x40 }
      - { series: 'pail_query_duration_seconds_bucket{instance="near", le="16.384"}', values: 0+96x40 }
      - { series: 'pail_query_duration_seconds_bucket{instance="near", le="+Inf"}', values: 0+100x40 }
      - { series: 'pail_memory_limit_bytes{instance="bad"}', values: 100x40 }
      - { series: 'pail_memory_bytes{instance="bad"}', values: 99x40 }
      - { series: 'pail_cache_bytes{instance="bad"}', values: 1x40 }
      - { series: 'pail_memory_limit_bytes{instance="near"}', values: 100x40 }
      - { series: 'pail_memory_bytes{instance="near"}', values: 99x40 }
      - { series: 'pail_cache_bytes{instance="near"}', values: 5x40 }
      - { series: 'pail_result_cache_bytes{instance="bad"}', values: 1x40 }
      - { series: 'pail_result_cache_bytes{instance="near"}', values: 3x40 }
      - { series: 'pail_metadata_cache_bytes{instance="bad"}', values: 1x40 }
      - { series: 'pail_metadata_cache_bytes{instance="near"}', values: 2x40 }
      - { series: 'pail_materialized_view_refreshes_total{instance="bad", kind="failed"}', values: 0+1x40 }
      - { series: 'pail_materialized_view_refreshes_total{instance="near", kind="full"}', values: 0+1x40 }
      - { series: 'pail_spill_bytes_total{instance="bad"}', values: 0+1000000000x40 }
      - { series: 'pail_spill_bytes_total{instance="near"}', values: 0x30 0+1000000000x10 }
    alert_rule_test:
      - alertname: PailDown
        eval_time: 39m
        exp_alerts:
          - exp_labels: { job: pail, instance: bad, severity: critical }
            exp_annotations: { summary: bad does not answer }
      - alertname: PailQueriesFail
        eval_time: 39m
        exp_alerts:
          - exp_labels: { instance: bad, severity: warning }
            exp_annotations: { summary: Over a quarter of the queries fail on bad }
      - alertname: PailQueriesAreSlow
        eval_time: 39m
        exp_alerts:
          - exp_labels: { instance: bad, severity: warning }
            exp_annotations: { summary: Over one query in twenty takes a minute on bad }
      - alertname: PailMemoryIsShort
        eval_time: 39m
        exp_alerts:
          - exp_labels: { instance: bad, severity: warning }
            exp_annotations: { summary: Queries hold nearly all of --memory-limit on bad }
      - alertname: PailRefreshesFail
        eval_time: 39m
        exp_alerts:
          - exp_labels: { instance: bad, kind: failed, severity: warning }
            exp_annotations: { summary: A materialized view cannot be refreshed on bad }
      - alertname: PailKeepsSpilling
        eval_time: 39m
        exp_alerts:
          - exp_labels: { instance: bad, severity: info }
            exp_annotations: { summary: Queries on bad would be faster with more memory }
