# Generated from ops/monitoring/ by `make alerts`.
groups:
- name: awbflow.stages
  rules:
  - record: awbflow:pool_targets:up
    expr: sum by (namespace) (up{job="awbflow",component="ingress"}) or 0 * group by (namespace) (up{job="awbflow"})
    labels:
      job: awbflow
      component: ingress
  - record: awbflow:pool_targets:up
    expr: sum by (namespace) (up{job="awbflow",component="render"}) or 0 * group by (namespace) (up{job="awbflow"})
    labels:
      job: awbflow
      component: render
  - record: awbflow:pool_targets:up
    expr: sum by (namespace) (up{job="awbflow",component="ocr"}) or 0 * group by (namespace) (up{job="awbflow"})
    labels:
      job: awbflow
      component: ocr
  - record: awbflow:pool_targets:up
    expr: sum by (namespace) (up{job="awbflow",component="match"}) or 0 * group by (namespace) (up{job="awbflow"})
    labels:
      job: awbflow
      component: match
  - record: awbflow:pool_targets:up
    expr: sum by (namespace) (up{job="awbflow",component="dedup"}) or 0 * group by (namespace) (up{job="awbflow"})
    labels:
      job: awbflow
      component: dedup
  - record: awbflow:pool_targets:up
    expr: sum by (namespace) (up{job="awbflow",component="batch"}) or 0 * group by (namespace) (up{job="awbflow"})
    labels:
      job: awbflow
      component: batch
  - record: awbflow:pool_targets:up
    expr: sum by (namespace) (up{job="awbflow",component="action-outbox"}) or 0 * group by (namespace) (up{job="awbflow"})
    labels:
      job: awbflow
      component: action-outbox
  - record: awbflow:pool_targets:up
    expr: sum by (namespace) (up{job="awbflow",component="console"}) or 0 * group by (namespace) (up{job="awbflow"})
    labels:
      job: awbflow
      component: console
  - record: awbflow:stage_lag_seconds:max
    expr: max by (namespace, stage) (awbflow_lag_seconds{job="awbflow"})
    labels:
      job: awbflow
  - record: awbflow:stage_backlog_events:max
    expr: max by (namespace, stage) (awbflow_backlog_events{job="awbflow"})
    labels:
      job: awbflow
  - record: awbflow:stage_events:rate5m
    expr: sum by (namespace, stage, result) (rate(awbflow_events_total{job="awbflow",component!~"replay-.*"}[5m]))
    labels:
      job: awbflow
  - record: awbflow:stage_errors:ratio5m
    expr: sum by (namespace, stage) (awbflow:stage_events:rate5m{job="awbflow",result=~"retry|paused|dead_letter"}) /
      (sum by (namespace, stage) (awbflow:stage_events:rate5m{job="awbflow"}) > 0)
    labels:
      job: awbflow
  - record: awbflow:stage_busy_workers:rate5m
    expr: sum by (namespace, stage) (rate(awbflow_event_seconds_sum{job="awbflow",component!~"replay-.*"}[5m]))
    labels:
      job: awbflow
  - record: awbflow:stage_event_seconds:quantile5m
    expr: histogram_quantile(0.5, sum by (namespace, stage, le) (rate(awbflow_event_seconds_bucket{job="awbflow",component!~"replay-.*"}[5m])))
      >= 0
    labels:
      job: awbflow
      quantile: '0.5'
  - record: awbflow:stage_event_seconds:quantile5m
    expr: histogram_quantile(0.99, sum by (namespace, stage, le) (rate(awbflow_event_seconds_bucket{job="awbflow",component!~"replay-.*"}[5m])))
      >= 0
    labels:
      job: awbflow
      quantile: '0.99'
  - record: awbflow:stage_cache_hits:ratio5m
    expr: sum by (namespace, stage) (rate(awbflow_cache_lookups_total{job="awbflow",component!~"replay-.*",result="hit"}[5m]))
      / (sum by (namespace, stage) (rate(awbflow_cache_lookups_total{job="awbflow",component!~"replay-.*"}[5m])) > 0)
    labels:
      job: awbflow
- name: awbflow.slos
  rules:
  - record: awbflow:slo_events:increase5m
    expr: sum by (namespace, slo, site, result) (increase(awbflow_slo_events_total{job="awbflow"}[5m]))
    labels:
      job: awbflow
  - record: awbflow:slo_bad:ratio5m
    expr: sum by (namespace, slo, site) (awbflow:slo_events:increase5m{job="awbflow",result="bad"}) / (sum by (namespace,
      slo, site) (awbflow:slo_events:increase5m{job="awbflow"}) > 0)
    labels:
      job: awbflow
  - record: awbflow:slo_events:increase30m
    expr: sum by (namespace, slo, site, result) (increase(awbflow_slo_events_total{job="awbflow"}[30m]))
    labels:
      job: awbflow
  - record: awbflow:slo_bad:ratio30m
    expr: sum by (namespace, slo, site) (awbflow:slo_events:increase30m{job="awbflow",result="bad"}) / (sum by (namespace,
      slo, site) (awbflow:slo_events:increase30m{job="awbflow"}) > 0)
    labels:
      job: awbflow
  - record: awbflow:slo_events:increase1h
    expr: sum by (namespace, slo, site, result) (increase(awbflow_slo_events_total{job="awbflow"}[1h]))
    labels:
      job: awbflow
  - record: awbflow:slo_bad:ratio1h
    expr: sum by (namespace, slo, site) (awbflow:slo_events:increase1h{job="awbflow",result="bad"}) / (sum by (namespace,
      slo, site) (awbflow:slo_events:increase1h{job="awbflow"}) > 0)
    labels:
      job: awbflow
  - record: awbflow:slo_events:increase2h
    expr: sum by (namespace, slo, site, result) (increase(awbflow_slo_events_total{job="awbflow"}[2h]))
    labels:
      job: awbflow
  - record: awbflow:slo_bad:ratio2h
    expr: sum by (namespace, slo, site) (awbflow:slo_events:increase2h{job="awbflow",result="bad"}) / (sum by (namespace,
      slo, site) (awbflow:slo_events:increase2h{job="awbflow"}) > 0)
    labels:
      job: awbflow
  - record: awbflow:slo_events:increase6h
    expr: sum by (namespace, slo, site, result) (increase(awbflow_slo_events_total{job="awbflow"}[6h]))
    labels:
      job: awbflow
  - record: awbflow:slo_bad:ratio6h
    expr: sum by (namespace, slo, site) (awbflow:slo_events:increase6h{job="awbflow",result="bad"}) / (sum by (namespace,
      slo, site) (awbflow:slo_events:increase6h{job="awbflow"}) > 0)
    labels:
      job: awbflow
- name: awbflow.slos.days
  interval: 2m
  rules:
  - record: awbflow:slo_events:increase1d
    expr: sum by (namespace, slo, site, result) (increase(awbflow_slo_events_total{job="awbflow"}[1d]))
    labels:
      job: awbflow
  - record: awbflow:slo_bad:ratio1d
    expr: sum by (namespace, slo, site) (awbflow:slo_events:increase1d{job="awbflow",result="bad"}) / (sum by (namespace,
      slo, site) (awbflow:slo_events:increase1d{job="awbflow"}) > 0)
    labels:
      job: awbflow
  - record: awbflow:slo_events:increase3d
    expr: sum by (namespace, slo, site, result) (increase(awbflow_slo_events_total{job="awbflow"}[3d]))
    labels:
      job: awbflow
  - record: awbflow:slo_bad:ratio3d
    expr: sum by (namespace, slo, site) (awbflow:slo_events:increase3d{job="awbflow",result="bad"}) / (sum by (namespace,
      slo, site) (awbflow:slo_events:increase3d{job="awbflow"}) > 0)
    labels:
      job: awbflow
  - record: awbflow:slo_events:increase30d
    expr: sum by (namespace, slo, site, result) (increase(awbflow_slo_events_total{job="awbflow"}[30d]))
    labels:
      job: awbflow
  - record: awbflow:slo_bad:ratio30d
    expr: sum by (namespace, slo, site) (awbflow:slo_events:increase30d{job="awbflow",result="bad"}) / (sum by (namespace,
      slo, site) (awbflow:slo_events:increase30d{job="awbflow"}) > 0)
    labels:
      job: awbflow
- name: awbflow.budgets
  rules:
  - alert: AwbflowDecisionBudgetBurn
    expr: (awbflow:slo_bad:ratio1h{job="awbflow",slo="decision"} > 0.144 and awbflow:slo_bad:ratio5m{job="awbflow",slo="decision"}
      > 0.144 and ignoring (result) awbflow:slo_events:increase1h{job="awbflow",slo="decision",result="bad"} >= 3) or
      (awbflow:slo_bad:ratio6h{job="awbflow",slo="decision"} > 0.06 and awbflow:slo_bad:ratio30m{job="awbflow",slo="decision"}
      > 0.06 and ignoring (result) awbflow:slo_events:increase6h{job="awbflow",slo="decision",result="bad"} >= 3)
    for: 2m
    labels:
      severity: critical
    annotations:
      summary: Too many of {{ $labels.site }}'s files are neither matched nor in review after five minutes.
      runbook: docs/runbook.md#awbflowdecisionbudgetburn
  - alert: AwbflowDecisionBudgetBurn
    expr: (awbflow:slo_bad:ratio1d{job="awbflow",slo="decision"} > 0.03 and awbflow:slo_bad:ratio2h{job="awbflow",slo="decision"}
      > 0.03 and ignoring (result) awbflow:slo_events:increase1d{job="awbflow",slo="decision",result="bad"} >= 3) or (awbflow:slo_bad:ratio3d{job="awbflow",slo="decision"}
      > 0.01 and awbflow:slo_bad:ratio6h{job="awbflow",slo="decision"} > 0.01 and ignoring (result) awbflow:slo_events:increase3d{job="awbflow",slo="decision",result="bad"}
      >= 3)
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: Too many of {{ $labels.site }}'s files are neither matched nor in review after five minutes.
      runbook: docs/runbook.md#awbflowdecisionbudgetburn
  - alert: AwbflowIntakeBudgetBurn
    expr: (awbflow:slo_bad:ratio1h{job="awbflow",slo="intake"} > 0.0144 and awbflow:slo_bad:ratio5m{job="awbflow",slo="intake"}
      > 0.0144 and ignoring (result) awbflow:slo_events:increase1h{job="awbflow",slo="intake",result="bad"} >= 3) or (awbflow:slo_bad:ratio6h{job="awbflow",slo="intake"}
      > 0.006 and awbflow:slo_bad:ratio30m{job="awbflow",slo="intake"} > 0.006 and ignoring (result) awbflow:slo_events:increase6h{job="awbflow",slo="intake",result="bad"}
      >= 3)
    for: 2m
    labels:
      severity: critical
    annotations:
      summary: The API turns away too many files, through faults or overload.
      runbook: docs/runbook.md#awbflowintakebudgetburn
  - alert: AwbflowIntakeBudgetBurn
    expr: (awbflow:slo_bad:ratio1d{job="awbflow",slo="intake"} > 0.003 and awbflow:slo_bad:ratio2h{job="awbflow",slo="intake"}
      > 0.003 and ignoring (result) awbflow:slo_events:increase1d{job="awbflow",slo="intake",result="bad"} >= 3) or (awbflow:slo_bad:ratio3d{job="awbflow",slo="intake"}
      > 0.001 and awbflow:slo_bad:ratio6h{job="awbflow",slo="intake"} > 0.001 and ignoring (result) awbflow:slo_events:increase3d{job="awbflow",slo="intake",result="bad"}
      >= 3)
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: The API turns away too many files, through faults or overload.
      runbook: docs/runbook.md#awbflowintakebudgetburn
  - alert: AwbflowDeliveryBudgetBurn
    expr: (awbflow:slo_bad:ratio1h{job="awbflow",slo="delivery"} > 0.144 and awbflow:slo_bad:ratio5m{job="awbflow",slo="delivery"}
      > 0.144 and ignoring (result) awbflow:slo_events:increase1h{job="awbflow",slo="delivery",result="bad"} >= 3) or
      (awbflow:slo_bad:ratio6h{job="awbflow",slo="delivery"} > 0.06 and awbflow:slo_bad:ratio30m{job="awbflow",slo="delivery"}
      > 0.06 and ignoring (result) awbflow:slo_events:increase6h{job="awbflow",slo="delivery",result="bad"} >= 3)
    for: 2m
    labels:
      severity: critical
    annotations:
      summary: Too many of {{ $labels.site }}'s files and messages are undelivered after five minutes.
      runbook: docs/runbook.md#awbflowdeliverybudgetburn
  - alert: AwbflowDeliveryBudgetBurn
    expr: (awbflow:slo_bad:ratio1d{job="awbflow",slo="delivery"} > 0.03 and awbflow:slo_bad:ratio2h{job="awbflow",slo="delivery"}
      > 0.03 and ignoring (result) awbflow:slo_events:increase1d{job="awbflow",slo="delivery",result="bad"} >= 3) or (awbflow:slo_bad:ratio3d{job="awbflow",slo="delivery"}
      > 0.01 and awbflow:slo_bad:ratio6h{job="awbflow",slo="delivery"} > 0.01 and ignoring (result) awbflow:slo_events:increase3d{job="awbflow",slo="delivery",result="bad"}
      >= 3)
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: Too many of {{ $labels.site }}'s files and messages are undelivered after five minutes.
      runbook: docs/runbook.md#awbflowdeliverybudgetburn
  - alert: AwbflowReviewBudgetBurn
    expr: (awbflow:slo_bad:ratio1h{job="awbflow",slo="review"} > 0.72 and awbflow:slo_bad:ratio5m{job="awbflow",slo="review"}
      > 0.72 and ignoring (result) awbflow:slo_events:increase1h{job="awbflow",slo="review",result="bad"} >= 3) or (awbflow:slo_bad:ratio6h{job="awbflow",slo="review"}
      > 0.3 and awbflow:slo_bad:ratio30m{job="awbflow",slo="review"} > 0.3 and ignoring (result) awbflow:slo_events:increase6h{job="awbflow",slo="review",result="bad"}
      >= 3) or (awbflow:slo_bad:ratio1d{job="awbflow",slo="review"} > 0.15 and awbflow:slo_bad:ratio2h{job="awbflow",slo="review"}
      > 0.15 and ignoring (result) awbflow:slo_events:increase1d{job="awbflow",slo="review",result="bad"} >= 3) or (awbflow:slo_bad:ratio3d{job="awbflow",slo="review"}
      > 0.05 and awbflow:slo_bad:ratio6h{job="awbflow",slo="review"} > 0.05 and ignoring (result) awbflow:slo_events:increase3d{job="awbflow",slo="review",result="bad"}
      >= 3)
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: Too many of {{ $labels.site }}'s cases are still open after eight hours.
      runbook: docs/runbook.md#awbflowreviewbudgetburn
- name: awbflow.alerts
  rules:
  - alert: AwbflowNotScraped
    expr: (group by (namespace) (max_over_time(up{job="awbflow"}[1h])) unless group by (namespace) (up{job="awbflow"}))
      or absent(max_over_time(up{job="awbflow"}[1h]))
    for: 5m
    labels:
      severity: critical
    annotations:
      summary: Prometheus has no awbflow targets, so no other alert can fire.
      runbook: docs/runbook.md#awbflownotscraped
  - alert: AwbflowPoolDown
    expr: awbflow:pool_targets:up{job="awbflow"} == 0
    for: 2m
    labels:
      severity: critical
    annotations:
      summary: No replica of {{ $labels.component }} answers.
      runbook: docs/runbook.md#awbflowpooldown
  - alert: AwbflowTargetDown
    expr: up{job="awbflow"} == 0
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: '{{ $labels.pod }} cannot be scraped.'
      runbook: docs/runbook.md#awbflowtargetdown
  - alert: AwbflowSlisNotCounted
    expr: time() - max by (namespace) (awbflow_slis_counted_to_timestamp_seconds{job="awbflow"}) > 300
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: No match replica is counting deadlines, so three objectives are not being measured.
      runbook: docs/runbook.md#awbflowslisnotcounted
  - alert: AwbflowDependencyDown
    expr: sum by (namespace) (rate(awbflow_outage_waits_total{job="awbflow",component!~"replay-.*"}[2m])) > 0
    for: 5m
    labels:
      severity: critical
    annotations:
      summary: Stages are waiting for Kafka, S3, PostgreSQL, a disk or the master key.
      runbook: docs/runbook.md#awbflowdependencydown
  - alert: AwbflowRelayBehind
    expr: awbflow:stage_lag_seconds:max{job="awbflow",stage="relay"} > 60
    for: 3m
    labels:
      severity: critical
    annotations:
      summary: Events have waited {{ $value | humanizeDuration }} to be published to Kafka.
      runbook: docs/runbook.md#awbflowrelaybehind
  - alert: AwbflowStageStuck
    expr: awbflow:stage_lag_seconds:max{job="awbflow",stage!="relay",stage!~"transcribe|tag"} > 300 unless on (namespace,
      stage) awbflow_stage_paused_by_hand{job="awbflow"} == 1 unless on (namespace, stage) awbflow:stage_events:rate5m{job="awbflow",result=~"done|quarantined|dead_letter"}
      > 0
    for: 5m
    labels:
      severity: critical
    annotations:
      summary: '{{ $labels.stage }} finishes nothing, and its oldest event has waited {{ $value | humanizeDuration }}.'
      runbook: docs/runbook.md#awbflowstagestuck
  - alert: AwbflowStageBehind
    expr: awbflow:stage_lag_seconds:max{job="awbflow",stage!="relay",stage!~"transcribe|tag"} > 120 and awbflow:stage_backlog_events:max{job="awbflow"}
      >= 50 unless on (namespace, stage) awbflow_stage_paused_by_hand{job="awbflow"} == 1
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: '{{ $labels.stage }} does not keep up: its oldest event has waited {{ $value | humanizeDuration }}.'
      runbook: docs/runbook.md#awbflowstagebehind
  - alert: AwbflowStageFailing
    expr: max by (namespace, stage) (awbflow_stage_paused{job="awbflow"}) == 1
    for: 2m
    labels:
      severity: critical
    annotations:
      summary: '{{ $labels.stage }} has paused itself, because many different documents fail.'
      runbook: docs/runbook.md#awbflowstagefailing
  - alert: AwbflowStageErrors
    expr: awbflow:stage_errors:ratio5m{job="awbflow"} > 0.05
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: Over 5% of {{ $labels.stage }}'s attempts fail.
      runbook: docs/runbook.md#awbflowstageerrors
  - alert: AwbflowStageLeftPaused
    expr: max by (namespace, stage) (awbflow_stage_paused_by_hand{job="awbflow"}) == 1
    for: 30m
    labels:
      severity: warning
    annotations:
      summary: '{{ $labels.stage }} was paused by hand half an hour ago or more.'
      runbook: docs/runbook.md#awbflowstageleftpaused
  - alert: AwbflowDeadLetters
    expr: sum by (namespace, stage) (increase(awbflow_events_total{job="awbflow",component!~"replay-.*",result="dead_letter"}[1h]))
      > 0
    for: 0m
    labels:
      severity: warning
    annotations:
      summary: '{{ $labels.stage }} has given up on an event in the last hour.'
      runbook: docs/runbook.md#awbflowdeadletters
  - alert: AwbflowTickFailing
    expr: sum by (namespace, stage) (increase(awbflow_tick_failures_total{job="awbflow"}[5m])) > 0
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: The periodic work of {{ $labels.stage }} keeps failing.
      runbook: docs/runbook.md#awbflowtickfailing
  - alert: AwbflowSubmissionsStuck
    expr: max by (namespace, site) (awbflow_oldest_pending_seconds{job="awbflow"}) > 3600 or max by (namespace, site)
      (awbflow_monitor_stuck_submissions{job="awbflow"}) > 0
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: Files of {{ $labels.site }} have entered and never come out.
      runbook: docs/runbook.md#awbflowsubmissionsstuck
  - alert: AwbflowSheddingDeepReads
    expr: max by (namespace, site) (awbflow_shedding{job="awbflow"}) >= 3
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: '{{ $labels.site }} is behind, so its hard scans go to review unfinished.'
      runbook: docs/runbook.md#awbflowsheddingdeepreads
  - alert: AwbflowSheddingIntake
    expr: max by (namespace, site) (awbflow_shedding{job="awbflow"}) == 4
    for: 1m
    labels:
      severity: critical
    annotations:
      summary: '{{ $labels.site }} is so far behind that the API answers its new files with 429.'
      runbook: docs/runbook.md#awbflowsheddingintake
  - alert: AwbflowDeepReadsLeft
    expr: max by (namespace, site) (awbflow_deferred_reads{job="awbflow"}) > 0
    for: 2h
    labels:
      severity: warning
    annotations:
      summary: Deep reads that were put off at {{ $labels.site }} have not been caught up in two hours.
      runbook: docs/runbook.md#awbflowdeepreadsleft
  - alert: AwbflowInboxUnreachable
    expr: max by (namespace, site) (awbflow_inbox_unreachable{job="awbflow"}) == 1
    for: 5m
    labels:
      severity: critical
    annotations:
      summary: The hot folder of {{ $labels.site }} cannot be read.
      runbook: docs/runbook.md#awbflowinboxunreachable
  - alert: AwbflowInboxWaiting
    expr: max by (namespace, site) (awbflow_inbox_wait_seconds{job="awbflow"}) > 900
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: A file has lain in the hot folder of {{ $labels.site }} for {{ $value | humanizeDuration }}.
      runbook: docs/runbook.md#awbflowinboxwaiting
  - alert: AwbflowMailboxFailing
    expr: max by (namespace, site, mailbox) (awbflow_mailbox_failing{job="awbflow"}) == 1
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: Mailbox {{ $labels.mailbox }} of {{ $labels.site }} cannot be read.
      runbook: docs/runbook.md#awbflowmailboxfailing
  - alert: AwbflowListRefused
    expr: max by (namespace, site) (awbflow_list_file_refused{job="awbflow"}) == 1
    for: 10m
    labels:
      severity: warning
    annotations:
      summary: The watched list of {{ $labels.site }} is refused or out of reach.
      runbook: docs/runbook.md#awbflowlistrefused
  - alert: AwbflowListStale
    expr: max by (namespace, site) (awbflow_list_age_seconds{job="awbflow"}) > 26 * 3600
    for: 10m
    labels:
      severity: warning
    annotations:
      summary: The list of {{ $labels.site }} has not changed for {{ $value | humanizeDuration }}.
      runbook: docs/runbook.md#awbflowliststale
  - alert: AwbflowArchiveFailing
    expr: sum by (namespace, site) (rate(awbflow_archive_calls_total{job="awbflow",result!~"ok|archive_off"}[10m])) /
      sum by (namespace, site) (rate(awbflow_archive_calls_total{job="awbflow"}[10m])) > 0.25
    for: 10m
    labels:
      severity: warning
    annotations:
      summary: Calls to the archive of {{ $labels.site }} fail, so files are printed unchecked.
      runbook: docs/runbook.md#awbflowarchivefailing
  - alert: AwbflowArchiveTokenExpiring
    expr: min by (namespace, site) (awbflow_archive_token_left_seconds{job="awbflow"} <= clamp_max(max_over_time(awbflow_archive_token_left_seconds{job="awbflow"}[4d])
      / 4, 86400))
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: The archive token of {{ $labels.site }} has {{ $value | humanizeDuration }} left.
      runbook: docs/runbook.md#awbflowarchivetokenexpiring
  - alert: AwbflowBatchOverdue
    expr: max by (namespace, site) (awbflow_batch_wait_seconds{job="awbflow"}) > 3600
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: Pages of {{ $labels.site }} have waited {{ $value | humanizeDuration }} for a batch.
      runbook: docs/runbook.md#awbflowbatchoverdue
  - alert: AwbflowTargetUnreachable
    expr: max by (namespace, site, target) (awbflow_target_unreachable{job="awbflow"}) == 1
    for: 5m
    labels:
      severity: critical
    annotations:
      summary: The folder of {{ $labels.target }} of {{ $labels.site }} is missing or not mounted, so its deliveries wait.
      runbook: docs/runbook.md#awbflowtargetunreachable
  - alert: AwbflowActionsStuck
    expr: max by (namespace, site, target) (awbflow_oldest_action_seconds{job="awbflow"}) > 900
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: An action for {{ $labels.target }} of {{ $labels.site }} has been undelivered for {{ $value | humanizeDuration
        }}.
      runbook: docs/runbook.md#awbflowactionsstuck
  - alert: AwbflowActionsUnknown
    expr: max by (namespace, site, target) (awbflow_unknown_actions{job="awbflow"}) > 0
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: Nobody knows whether an action for {{ $labels.target }} of {{ $labels.site }} took effect.
      runbook: docs/runbook.md#awbflowactionsunknown
  - alert: AwbflowBatchUncollected
    expr: max by (namespace, site, target) (awbflow_oldest_uncollected_batch_seconds{job="awbflow"}) > 4 * 3600
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: A batch has lain uncollected in {{ $labels.target }} of {{ $labels.site }} for {{ $value | humanizeDuration
        }}.
      runbook: docs/runbook.md#awbflowbatchuncollected
  - alert: AwbflowPaperlessFailing
    expr: max by (namespace, site, direction) (awbflow_paperless_failing{job="awbflow"}) > 0
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: Work between {{ $labels.site }} and its paperless keeps failing, on the way {{ $labels.direction }}.
      runbook: docs/runbook.md#awbflowpaperlessfailing
  - alert: AwbflowExtrasFailing
    expr: max by (namespace, site, stage) (max_over_time(awbflow_extras_failing{job="awbflow"}[10m])) == 1
    for: 25m
    labels:
      severity: warning
    annotations:
      summary: '{{ $labels.stage }} waits at {{ $labels.site }} for a server that fails.'
      runbook: docs/runbook.md#awbflowextrasfailing
  - alert: AwbflowExtrasLeft
    expr: max by (namespace, site, stage) (awbflow_extras_waiting{job="awbflow"}) > 0 unless on (namespace, stage) awbflow:stage_events:rate5m{job="awbflow",result="done"}
      > 0
    for: 25h
    labels:
      severity: warning
    annotations:
      summary: Documents of {{ $labels.site }} wait for {{ $labels.stage }}, which has done nothing for a day.
      runbook: docs/runbook.md#awbflowextrasleft
  - alert: AwbflowModelRepliesBad
    expr: sum by (namespace, site) (increase(awbflow_taggings_total{job="awbflow",result=~"bad_reply"}[1h])) >= 10 and
      sum by (namespace, site) (increase(awbflow_taggings_total{job="awbflow",result=~"bad_reply"}[1h])) / sum by (namespace,
      site) (increase(awbflow_taggings_total{job="awbflow",result=~"bad_reply|tagged"}[1h])) > 0.5
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: Most replies from the model of {{ $labels.site }} cannot be used.
      runbook: docs/runbook.md#awbflowmodelrepliesbad
  - alert: AwbflowStoreDamaged
    expr: sum by (namespace) (increase(awbflow_damaged_objects_total{job="awbflow"}[1h])) > 0
    for: 0m
    labels:
      severity: warning
    annotations:
      summary: A stored object has failed its check in the last hour.
      runbook: docs/runbook.md#awbflowstoredamaged
  - alert: AwbflowOriginalLost
    expr: sum by (namespace, stage) (increase(awbflow_failures_total{job="awbflow",component!~"replay-.*",reason="lost_from_store"}[1h]))
      >= 2
    for: 0m
    labels:
      severity: critical
    annotations:
      summary: '{{ $labels.stage }} needs an object that is missing or damaged, and cannot be made again.'
      runbook: docs/runbook.md#awbfloworiginallost
  - alert: AwbflowEventsResent
    expr: sum by (namespace) (increase(awbflow_resent_events_total{job="awbflow"}[2h])) > 0
    for: 0m
    labels:
      severity: warning
    annotations:
      summary: Kafka lost events before their stage had handled them, and they were sent again.
      runbook: docs/runbook.md#awbfloweventsresent
  - alert: AwbflowErasureUnfinished
    expr: max by (namespace) (awbflow_oldest_erasure_seconds{job="awbflow"}) > 3600
    for: 5m
    labels:
      severity: warning
    annotations:
      summary: An erasure was ordered {{ $value | humanizeDuration }} ago, and is not finished.
      runbook: docs/runbook.md#awbflowerasureunfinished
  - alert: AwbflowUrgentCaseWaiting
    expr: max by (namespace, site) (awbflow_oldest_case_seconds{job="awbflow",urgency="urgent"}) > 1800
    for: 1m
    labels:
      severity: warning
    annotations:
      summary: An urgent case of {{ $labels.site }} has been open for {{ $value | humanizeDuration }}.
      runbook: docs/runbook.md#awbflowurgentcasewaiting
  - alert: AwbflowCaseForgotten
    expr: max by (namespace, site) (awbflow_oldest_case_seconds{job="awbflow"}) > 3 * 86400
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: A case in the queue of {{ $labels.site }} has been open for {{ $value | humanizeDuration }}.
      runbook: docs/runbook.md#awbflowcaseforgotten
  - alert: AwbflowReasonDrifting
    expr: max by (namespace, site, reason) (awbflow_monitor_reason_drifting{job="awbflow"}) == 1
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: Far more of {{ $labels.site }}'s files than usual are held as {{ $labels.reason }}.
      runbook: docs/runbook.md#awbflowreasondrifting
  - alert: AwbflowTouchlessFell
    expr: max by (namespace, site) (awbflow_monitor_touchless_ratio{job="awbflow",window="1h"}) < max by (namespace, site)
      (awbflow_monitor_touchless_ratio{job="awbflow",window="24h"}) - 0.15 and sum by (namespace, site) (max by (namespace,
      site, status) (awbflow_monitor_decisions{job="awbflow",window="1h"})) >= 100
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: The share of {{ $labels.site }}'s documents that need no person is 15 points below the day's.
      runbook: docs/runbook.md#awbflowtouchlessfell
  - alert: AwbflowMonitorBehind
    expr: group by (namespace) (max_over_time(up{job="awbflow",component="monitor"}[1d])) unless max by (namespace) (awbflow_monitor_caught_up{job="awbflow"})
      == 1
    for: 15m
    labels:
      severity: warning
    annotations:
      summary: The monitor is down or behind, so it reports no figures.
      runbook: docs/runbook.md#awbflowmonitorbehind
