"""Every metric. Labels come from fixed sets: stages, reason codes, statuses, sites and their targets."""

from prometheus_client import Counter, Gauge, Histogram, disable_created_metrics

from awbflow.domain.outcomes import Reason
from awbflow.domain.topology import CONSUMERS, STAGES

disable_created_metrics()  # type: ignore[no-untyped-call]

EVENTS = Counter("awbflow_events", "Events that a stage took, by how each ended.", ["stage", "result"])
EVENT_SECONDS = Histogram(
    "awbflow_event_seconds",
    "Time spent on one event.",
    ["stage"],
    buckets=(0.005, 0.02, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 30, 60, 120, 300),
)
FAILURES = Counter("awbflow_failures", "Failed attempts, by reason code.", ["stage", "reason"])
TICK_FAILURES = Counter("awbflow_tick_failures", "Failures of a stage's periodic work.", ["stage"])
OUTAGE_WAITS = Counter("awbflow_outage_waits", "Times that a stage waited for a broken dependency.", ["stage"])
PAUSED = Gauge("awbflow_stage_paused", "1 while a stage is paused because many documents fail. Alert on it.", ["stage"])
CACHE = Counter("awbflow_cache_lookups", "Look-ups of stored output.", ["stage", "result"])

RECEIVED = Counter("awbflow_submissions", "New submissions.", ["site", "channel"])
INBOX_MISSING = Gauge("awbflow_inbox_unreachable", "1 while a site's hot folder cannot be read.", ["site"])
INBOX_WAIT = Gauge(
    "awbflow_inbox_wait_seconds", "How long the oldest file in a site's hot folder has waited.", ["site"]
)
SET_ASIDE = Counter("awbflow_inbox_set_aside", "Files moved to a hot folder's SET_ASIDE.", ["site", "reason"])
INTAKE = Counter("awbflow_intake_requests", "Requests that brought a file or part of one, by result.", ["result"])
HTTP_ERRORS = Counter("awbflow_http_errors", "Requests that the API answered with an error.", ["status"])
MAILBOX_FAILING = Gauge("awbflow_mailbox_failing", "1 if the last visit to a mailbox failed.", ["site", "mailbox"])
MAIL_MESSAGES = Counter("awbflow_mail_messages", "Messages in mailboxes, by what was done.", ["site", "result"])
LIST_AGE = Gauge("awbflow_list_age_seconds", "Time since a site's list last changed.", ["site"])
LIST_NUMBERS = Gauge("awbflow_list_numbers", "Numbers on a site's list.", ["site"])
LIST_REFUSALS = Counter("awbflow_list_refusals", "Reloads and uploads of a list that were refused.", ["site", "cause"])
LIST_FILE_REFUSED = Gauge("awbflow_list_file_refused", "1 while a site's watched list is refused or gone.", ["site"])
ARCHIVE_CALLS = Counter("awbflow_archive_calls", "Calls wanted of an archive, by result.", ["site", "call", "result"])
ARCHIVE_SECONDS = Histogram("awbflow_archive_seconds", "Time taken by a call to an archive.", ["call"])
ARCHIVE_DOCUMENTS = Counter("awbflow_archive_documents", "Documents fetched from an archive.", ["site", "result"])
ARCHIVE_TOKEN_LEFT = Gauge("awbflow_archive_token_left_seconds", "Time until an archive's token expires.", ["site"])
PAPERLESS_DOCUMENTS = Counter("awbflow_paperless_documents", "Attempts to fetch one, by result.", ["site", "result"])
PAPERLESS_WAITING = Gauge("awbflow_paperless_waiting", "Documents that are yet to be fetched.", ["site"])
PAPERLESS_FAILING = Gauge("awbflow_paperless_failing", "Work that has failed for too long.", ["site", "direction"])
TAGGINGS = Counter("awbflow_taggings", "Attempts to tag a document, by result.", ["site", "result"])
PROMPT_TOKENS = Counter("awbflow_tagging_prompt_tokens", "Tokens in prompts, as the model counted them.", ["site"])
EXTRAS_WAITING = Gauge("awbflow_extras_waiting", "Documents that wait to be transcribed or tagged.", ["site", "stage"])
EXTRAS_FAILING = Gauge("awbflow_extras_failing", "1 while those wait for a server that fails.", ["site", "stage"])
DECISIONS = Counter("awbflow_decisions", "Decisions by the match stage.", ["site", "status"])
SCREENINGS = Counter("awbflow_screenings", "Filings screened for repeats, by outcome.", ["site", "outcome"])
UNCHECKED = Counter("awbflow_unchecked", "Filings that went on with a comparison left undone.", ["site", "cause"])
REPEATS = Counter("awbflow_repeated_pages", "Pages that have an original, by evidence.", ["site", "evidence"])
RELAYED = Counter("awbflow_outbox_relayed", "Outbox rows put on the bus.")
BACKLOG = Gauge("awbflow_backlog_events", "Events that wait for a stage: its consumer lag.", ["stage"])
LAG = Gauge("awbflow_lag_seconds", "How long the oldest event that a stage has not finished has waited.", ["stage"])
PRIORITY_BACKLOG = Gauge("awbflow_priority_backlog_events", "A stage's backlog by priority.", ["stage", "priority"])
PRIORITY_LAG = Gauge("awbflow_priority_lag_seconds", "A stage's longest wait by priority.", ["stage", "priority"])
PAUSED_BY_HAND = Gauge("awbflow_stage_paused_by_hand", "1 between awbflow pause and resume.", ["stage"])
SITE_BACKLOG = Gauge("awbflow_site_backlog_events", "A site's events that stages have yet to finish.", ["site"])
SHEDDING = Gauge("awbflow_shedding", "0: nothing; from 1: tagging; 2: replays; 3: deep reads; 4: intake.", ["site"])
DEFERRED_READS = Gauge("awbflow_deferred_reads", "Deep reads that overload has put off.", ["site"])
REPLAYS = Gauge("awbflow_replays_running", "Replays that have work for the replay lane. Scale its pools by it.")
BATCH_WAIT = Gauge("awbflow_batch_wait_seconds", "How long the oldest page has waited for a batch.", ["site", "series"])
DELIVERIES = Counter("awbflow_deliveries", "Attempts at actions, by result.", ["site", "target", "result"])
OLDEST_ACTION = Gauge("awbflow_oldest_action_seconds", "Age of the oldest undelivered action.", ["site", "target"])
UNKNOWN_ACTIONS = Gauge("awbflow_unknown_actions", "Actions that may or may not have taken effect.", ["site", "target"])
TARGET_UNREACHABLE = Gauge(
    "awbflow_target_unreachable", "1 while a target's folder is missing, unmounted or hung.", ["site", "target"]
)
OLDEST_UNCOLLECTED = Gauge(
    "awbflow_oldest_uncollected_batch_seconds", "Age of the oldest batch still in PENDING_PRINT.", ["site", "target"]
)

SLO_EVENTS = Counter(
    "awbflow_slo_events", "Events for and against an objective: good or bad.", ["slo", "site", "result"]
)
SLIS_COUNTED_TO = Gauge("awbflow_slis_counted_to_timestamp_seconds", "The time up to which deadlines are counted.")
OUTCOMES = Counter("awbflow_outcomes", "Every decision, by the system or a person.", ["site", "status", "decider"])
OLDEST_PENDING = Gauge("awbflow_oldest_pending_seconds", "Age of the oldest submission with no decision.", ["site"])
CASES = Gauge("awbflow_open_cases", "Open cases: queued, waiting_for_list or set_aside.", ["site", "state"])
CASES_BY_REASON = Gauge("awbflow_open_cases_by_reason", "Open cases, in any state.", ["site", "reason"])
OLDEST_CASE = Gauge("awbflow_oldest_case_seconds", "Age of the oldest case in the queue.", ["site", "urgency"])
APPROVALS = Gauge("awbflow_open_approvals", "Decisions that wait for a second person.", ["site"])
DEAD_LETTERS = Gauge("awbflow_open_dead_letters", "Dead letters that have not been redriven.", ["stage"])
DAMAGED_OBJECTS = Counter("awbflow_damaged_objects", "Reads of a stored object that failed its check.")
REBUILT = Counter("awbflow_rebuilt_derivatives", "Derivatives made again, since they had expired or were damaged.")
EXPIRED = Counter("awbflow_expired", "What retention and the sweep have removed.", ["kind"])
RESENT = Counter("awbflow_resent_events", "Events sent again, since the bus no longer had them.")
OLDEST_ERASURE = Gauge("awbflow_oldest_erasure_seconds", "Age of the oldest erasure that is not finished.")

EVENT_RESULTS = ("done", "already_done", "quarantined", "put_off", "retry", "paused", "dead_letter", "erased")
_WORKER_FAILURES = (
    Reason.TIME_LIMIT,
    Reason.MEMORY_LIMIT,
    Reason.PROCESSING_FAILED,
    Reason.WORKER_DIED,
    Reason.UNDECODABLE,
    Reason.LOST_FROM_STORE,
)
_ANY_FAILURE = tuple(Reason)[tuple(Reason).index(Reason.EMPTY_FILE) :]  # those before it are doubts, for review


def start_at_zero(stage: str) -> None:
    """Creates a stage's series, since rate() and increase() do not see the event with which one first appears."""
    TICK_FAILURES.labels(stage)
    OUTAGE_WAITS.labels(stage)
    if stage in CONSUMERS:
        EVENT_SECONDS.labels(stage)
        for ending in EVENT_RESULTS:
            EVENTS.labels(stage, ending)
        for reason in _ANY_FAILURE if stage == "render" else _WORKER_FAILURES:
            FAILURES.labels(stage, reason)
    for result in ("hit", "miss") if stage in STAGES and STAGES[stage].caches else ():
        CACHE.labels(stage, result)
