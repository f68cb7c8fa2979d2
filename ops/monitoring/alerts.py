"""Alerts on causes. Each has an entry in docs/runbook.md, and a case in ops/checks/test_alerts.py."""

from awbflow.domain.overload import Shedding
from ops.monitoring.rules import LIVE, NO_EXTRAS, Alert, Severity

CRITICAL, WARNING = Severity.CRITICAL, Severity.WARNING
_BY_SITE, _BY_STAGE = "max by (namespace, site)", "max by (namespace, stage)"
_BY_TARGET = "max by (namespace, site, target)"
_UNLESS_PAUSED = "unless on (namespace, stage) awbflow_stage_paused_by_hand == 1"

_SIGHT = (
    Alert(
        "NotScraped",
        CRITICAL,
        """(group by (namespace) (max_over_time(up[1h])) unless group by (namespace) (up))
        or absent(max_over_time(up[1h]))""",
        "5m",
        "Prometheus has no awbflow targets, so no other alert can fire.",
    ),
    Alert("PoolDown", CRITICAL, "awbflow:pool_targets:up == 0", "2m", "No replica of $component answers."),
    Alert("TargetDown", WARNING, "up == 0", "15m", "$pod cannot be scraped."),
    Alert(
        "SlisNotCounted",
        WARNING,
        "time() - max by (namespace) (awbflow_slis_counted_to_timestamp_seconds) > 300",
        "5m",
        "No match replica is counting deadlines, so three objectives are not being measured.",
    ),
)

_STAGES = (
    Alert(
        "DependencyDown",
        CRITICAL,
        f"sum by (namespace) (rate(awbflow_outage_waits_total{{{LIVE}}}[2m])) > 0",
        "5m",
        "Stages are waiting for Kafka, S3, PostgreSQL, a disk or the master key.",
    ),
    Alert(
        "RelayBehind",
        CRITICAL,
        'awbflow:stage_lag_seconds:max{stage="relay"} > 60',
        "3m",
        "Events have waited $age to be published to Kafka.",
    ),
    Alert(
        "StageStuck",
        CRITICAL,
        f"""awbflow:stage_lag_seconds:max{{stage!="relay",{NO_EXTRAS}}} > 300 {_UNLESS_PAUSED}
        unless on (namespace, stage) awbflow:stage_events:rate5m{{result=~"done|quarantined|dead_letter"}} > 0""",
        "5m",
        "$stage finishes nothing, and its oldest event has waited $age.",
    ),
    Alert(
        "StageBehind",
        WARNING,
        f"""awbflow:stage_lag_seconds:max{{stage!="relay",{NO_EXTRAS}}} > 120
        and awbflow:stage_backlog_events:max >= 50 {_UNLESS_PAUSED}""",
        "15m",
        "$stage does not keep up: its oldest event has waited $age.",
    ),
    Alert(
        "StageFailing",
        CRITICAL,
        f"{_BY_STAGE} (awbflow_stage_paused) == 1",
        "2m",
        "$stage has paused itself, because many different documents fail.",
    ),
    Alert("StageErrors", WARNING, "awbflow:stage_errors:ratio5m > 0.05", "15m", "Over 5% of $stage's attempts fail."),
    Alert(
        "StageLeftPaused",
        WARNING,
        f"{_BY_STAGE} (awbflow_stage_paused_by_hand) == 1",
        "30m",
        "$stage was paused by hand half an hour ago or more.",
    ),
    Alert(
        "DeadLetters",
        WARNING,
        f'sum by (namespace, stage) (increase(awbflow_events_total{{{LIVE},result="dead_letter"}}[1h])) > 0',
        "0m",
        "$stage has given up on an event in the last hour.",
    ),
    Alert(
        "TickFailing",
        WARNING,
        "sum by (namespace, stage) (increase(awbflow_tick_failures_total[5m])) > 0",
        "15m",
        "The periodic work of $stage keeps failing.",
    ),
    Alert(
        "SubmissionsStuck",
        WARNING,
        f"{_BY_SITE} (awbflow_oldest_pending_seconds) > 3600 or {_BY_SITE} (awbflow_monitor_stuck_submissions) > 0",
        "15m",
        "Files of $site have entered and never come out.",
    ),
)

_OVERLOAD = (
    Alert(
        "SheddingDeepReads",
        WARNING,
        f"{_BY_SITE} (awbflow_shedding) >= {Shedding.DEEP_READS:d}",
        "5m",
        "$site is behind, so its hard scans go to review unfinished.",
    ),
    Alert(
        "SheddingIntake",
        CRITICAL,
        f"{_BY_SITE} (awbflow_shedding) == {Shedding.INTAKE:d}",
        "1m",
        "$site is so far behind that the API answers its new files with 429.",
    ),
    Alert(
        "DeepReadsLeft",
        WARNING,
        f"{_BY_SITE} (awbflow_deferred_reads) > 0",
        "2h",
        "Deep reads that were put off at $site have not been caught up in two hours.",
    ),
)

_INPUTS = (
    Alert(
        "InboxUnreachable",
        CRITICAL,
        f"{_BY_SITE} (awbflow_inbox_unreachable) == 1",
        "5m",
        "The hot folder of $site cannot be read.",
    ),
    Alert(
        "InboxWaiting",
        WARNING,
        f"{_BY_SITE} (awbflow_inbox_wait_seconds) > 900",
        "5m",
        "A file has lain in the hot folder of $site for $age.",
    ),
    Alert(
        "MailboxFailing",
        WARNING,
        "max by (namespace, site, mailbox) (awbflow_mailbox_failing) == 1",
        "15m",
        "Mailbox $mailbox of $site cannot be read.",
    ),
    Alert(
        "ListRefused",
        WARNING,
        f"{_BY_SITE} (awbflow_list_file_refused) == 1",
        "10m",
        "The watched list of $site is refused or out of reach.",
    ),
    Alert(
        "ListStale",
        WARNING,
        f"{_BY_SITE} (awbflow_list_age_seconds) > 26 * 3600",
        "10m",
        "The list of $site has not changed for $age.",
    ),
    Alert(
        "ArchiveFailing",
        WARNING,
        """sum by (namespace, site) (rate(awbflow_archive_calls_total{result!~"ok|archive_off"}[10m]))
        / sum by (namespace, site) (rate(awbflow_archive_calls_total[10m])) > 0.25""",
        "10m",
        "Calls to the archive of $site fail, so files are printed unchecked.",
    ),
    Alert(
        "ArchiveTokenExpiring",
        WARNING,
        # In the last quarter of its life, so that one which is renewed hourly does not always alert.
        """min by (namespace, site) (awbflow_archive_token_left_seconds
        <= clamp_max(max_over_time(awbflow_archive_token_left_seconds[4d]) / 4, 86400))""",
        "15m",
        "The archive token of $site has $age left.",
    ),
)

_OUTPUTS = (
    Alert(
        "BatchOverdue",
        WARNING,
        f"{_BY_SITE} (awbflow_batch_wait_seconds) > 3600",
        "5m",
        "Pages of $site have waited $age for a batch.",
    ),
    Alert(
        "TargetUnreachable",
        CRITICAL,
        f"{_BY_TARGET} (awbflow_target_unreachable) == 1",
        "5m",
        "The folder of $target of $site is missing or not mounted, so its deliveries wait.",
    ),
    Alert(
        "ActionsStuck",
        WARNING,
        f"{_BY_TARGET} (awbflow_oldest_action_seconds) > 900",
        "5m",
        "An action for $target of $site has been undelivered for $age.",
    ),
    Alert(
        "ActionsUnknown",
        WARNING,
        f"{_BY_TARGET} (awbflow_unknown_actions) > 0",
        "15m",
        "Nobody knows whether an action for $target of $site took effect.",
    ),
    Alert(
        "BatchUncollected",
        WARNING,
        f"{_BY_TARGET} (awbflow_oldest_uncollected_batch_seconds) > 4 * 3600",
        "5m",
        "A batch has lain uncollected in $target of $site for $age.",
    ),
)

_REPLIES = 'sum by (namespace, site) (increase(awbflow_taggings_total{{result=~"{}"}}[1h]))'.format
_OPTIONAL = (
    Alert(
        "PaperlessFailing",
        WARNING,
        "max by (namespace, site, direction) (awbflow_paperless_failing) > 0",
        "5m",
        "Work between $site and its paperless keeps failing, on the way $direction.",
    ),
    Alert(
        "ExtrasFailing",
        WARNING,
        # The gauge is 0 during each new attempt, which lasts minutes if the server is silent.
        "max by (namespace, site, stage) (max_over_time(awbflow_extras_failing[10m])) == 1",
        "25m",
        "$stage waits at $site for a server that fails.",
    ),
    Alert(
        "ExtrasLeft",
        WARNING,
        """max by (namespace, site, stage) (awbflow_extras_waiting) > 0
        unless on (namespace, stage) awbflow:stage_events:rate5m{result="done"} > 0""",
        "25h",  # by then, any window has been open
        "Documents of $site wait for $stage, which has done nothing for a day.",
    ),
    Alert(
        "ModelRepliesBad",
        WARNING,
        # One document can draw a bad reply at each of its attempts.
        f"""{_REPLIES("bad_reply")} >= 10
        and {_REPLIES("bad_reply")} / {_REPLIES("bad_reply|tagged")} > 0.5""",
        "15m",
        "Most replies from the model of $site cannot be used.",
    ),
)

_KEEPING = (
    Alert(
        "StoreDamaged",
        WARNING,
        "sum by (namespace) (increase(awbflow_damaged_objects_total[1h])) > 0",
        "0m",
        "A stored object has failed its check in the last hour.",
    ),
    Alert(
        "OriginalLost",
        CRITICAL,
        # One attempt may have raced retention. A replay may ask for what retention has removed.
        f'sum by (namespace, stage) (increase(awbflow_failures_total{{{LIVE},reason="lost_from_store"}}[1h])) >= 2',
        "0m",
        "$stage needs an object that is missing or damaged, and cannot be made again.",
    ),
    Alert(
        "EventsResent",
        WARNING,
        "sum by (namespace) (increase(awbflow_resent_events_total[2h])) > 0",
        "0m",
        "Kafka lost events before their stage had handled them, and they were sent again.",
    ),
    Alert(
        "ErasureUnfinished",
        WARNING,
        "max by (namespace) (awbflow_oldest_erasure_seconds) > 3600",
        "5m",
        "An erasure was ordered $age ago, and is not finished.",
    ),
)

_REVIEW = (
    Alert(
        "UrgentCaseWaiting",
        WARNING,
        f'{_BY_SITE} (awbflow_oldest_case_seconds{{urgency="urgent"}}) > 1800',
        "1m",
        "An urgent case of $site has been open for $age.",
    ),
    Alert(
        "CaseForgotten",
        WARNING,
        f"{_BY_SITE} (awbflow_oldest_case_seconds) > 3 * 86400",
        "15m",
        "A case in the queue of $site has been open for $age.",
    ),
    Alert(
        "ReasonDrifting",
        WARNING,
        "max by (namespace, site, reason) (awbflow_monitor_reason_drifting) == 1",
        "15m",
        "Far more of $site's files than usual are held as $reason.",
    ),
    Alert(
        "TouchlessFell",
        WARNING,
        f"""{_BY_SITE} (awbflow_monitor_touchless_ratio{{window="1h"}})
        < {_BY_SITE} (awbflow_monitor_touchless_ratio{{window="24h"}}) - 0.15
        and sum by (namespace, site)
        (max by (namespace, site, status) (awbflow_monitor_decisions{{window="1h"}})) >= 100""",
        "15m",
        "The share of $site's documents that need no person is 15 points below the day's.",
    ),
    Alert(
        "MonitorBehind",
        WARNING,
        """group by (namespace) (max_over_time(up{component="monitor"}[1d]))
        unless max by (namespace) (awbflow_monitor_caught_up) == 1""",
        "15m",
        "The monitor is down or behind, so it reports no figures.",
    ),
)

ALERTS = (*_SIGHT, *_STAGES, *_OVERLOAD, *_INPUTS, *_OUTPUTS, *_OPTIONAL, *_KEEPING, *_REVIEW)
