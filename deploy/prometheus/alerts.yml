# For `rule_files`. It expects Myelin's processes to be scraped as the job `myelin`.
groups:
  - name: myelin
    rules:
      - alert: MyelinProcessDown
        expr: up{job="myelin"} == 0
        for: 2m
        annotations: {summary: "{{ $labels.instance }} does not answer"}
      - alert: MyelinDatabaseDown
        expr: myelin_database_up == 0
        for: 1m
        annotations: {summary: "{{ $labels.instance }} cannot reach PostgreSQL"}
      - alert: MyelinOfficeVacant
        expr: max by (office) (myelin_office_filled) == 0
        for: 2m
        annotations: {summary: "No process is the {{ $labels.office }}"}
      - alert: MyelinConsumerBehind
        expr: max by (consumer) (min_over_time(myelin_lag_events[5m])) > 1000
        for: 5m
        annotations: {summary: "{{ $labels.consumer }} is {{ $value }} events behind"}
      - alert: MyelinStreamParked
        expr: max(myelin_parked_streams) > 0
        annotations: {summary: "Lists leave something out; see myelin projection list"}
      - alert: MyelinRequestsFailing
        expr: >
          sum(rate(myelin_http_requests_total{status=~"5..", route!="/readyz"}[5m]))
          / sum(rate(myelin_http_requests_total{route!="/readyz"}[5m])) > 0.01
        for: 5m
        annotations: {summary: "More than 1% of requests fail"}
      - alert: MyelinShortOfConnections
        expr: rate(myelin_database_wait_seconds_total[5m]) > 1
        for: 10m
        annotations: {summary: "{{ $labels.instance }} queues for PostgreSQL"}
      - alert: MyelinCiWaiting
        expr: max(myelin_ci_jobs_queued) > 0
        for: 1h
        annotations: {summary: "The CI queue has not been empty for an hour"}
