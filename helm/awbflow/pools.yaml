# What each pool is. These are facts of the product; the choices are in values.yaml.
#   args     what follows `awbflow service`, of which the first names the image
#   stages   those that it scales by, each with the topics that it reads. `make chart-schema` writes this and the next
#   mostQueued  it feeds itself from a table, and keeps this many of a site's jobs on Kafka
#   longest  its longest job in seconds, as a weight on each setting below
#   calls    the sites' servers that it may reach, as networkPolicy names them
#   shares   the kinds of share that it mounts
#   web      it has a Service, and scales by CPU
#   alone    there is only ever one replica
#   feeds    it starts a replay's work, so no message wakes it
#   attests  it finishes erasures, and so signs
#   readsNoDocuments  it gets no master key
pools:
  ingress:
    args: [ingress]
    web: true
    longest: {MAIL_TIMEOUT_SECONDS: 1, SANDBOX_SECONDS: 1, PAPERLESS_DOWNLOAD_TIMEOUT_SECONDS: 1, PAPERLESS_TIMEOUT_SECONDS: 3}
    calls: [paperless]
    shares: [inbox, list]
  render:
    args: [render]
    stages: {render: [submitted.urgent, submitted, submitted.bulk]}
    longest: &every-page {SANDBOX_SECONDS: 1, MAX_PAGES: 0.5}
  ocr:
    args: [ocr, --stage, ocr]
    stages: {ocr: [rendered.urgent, rendered, rendered.bulk]}
    longest: *every-page
  ocr-deep:
    args: [ocr, --stage, ocr-deep]
    stages: {ocr-deep: [ocr-deep.urgent, ocr-deep, ocr-deep.bulk]}
    longest: {DEEP_TURN_SECONDS: 1, SANDBOX_SECONDS: 2}
  match:
    args: [match]
    stages: {extract: [ocr-done.urgent, ocr-done, ocr-done.bulk], decide: [candidates.urgent, candidates, candidates.bulk]}
    longest: {ARCHIVE_TIMEOUT_SECONDS: 6}
  dedup:
    args: [dedup]
    stages: {dedup: [matched.urgent, matched, matched.bulk]}
    longest: {SCREENING_SECONDS: 1, ARCHIVE_DOWNLOAD_TIMEOUT_SECONDS: 1, SANDBOX_SECONDS: 1}
  batch:
    args: [batch]
    stages: {batch: [deduped.urgent, deduped, deduped.bulk, pages-open], build: [batch-closed.urgent, batch-closed, batch-closed.bulk]}
    longest: {SANDBOX_SECONDS: 1, BATCH_PAGES: 1}
  action-outbox:
    args: [action-outbox]
    stages: {deliver: [batched]}
    longest: {DELIVERY_LEASE_SECONDS: 1, DELIVERY_TIMEOUT_SECONDS: 1}
    calls: [paperless]
    shares: [folder]
    attests: true
  console:
    args: [console]
    web: true
    longest: {SANDBOX_SECONDS: 1}
    attests: true
  monitor:
    args: [monitor]
    alone: true
    needsNoDatabase: true
    readsNoDocuments: true
  transcribe:
    args: [ocr, --stage, transcribe]
    stages: {transcribe: [transcribe]}
    mostQueued: 32
    longest: {DEEP_TURN_SECONDS: 1, SANDBOX_SECONDS: 2}
  tagging:
    args: [tagging]
    stages: {tag: [tag]}
    mostQueued: 32
    longest: {TAGGING_TIMEOUT_SECONDS: 2, PAPERLESS_TIMEOUT_SECONDS: 4}
    calls: [paperless, model]
  replay-render:
    args: [render, --lane, replay]
    stages: {render: [submitted]}
    replay: true
    longest: *every-page
  replay-ocr:
    args: [ocr, --lane, replay]
    stages: {ocr: [rendered], ocr-deep: [ocr-deep]}
    replay: true
    longest: *every-page
  replay-match:
    args: [match, --lane, replay]
    stages: {compare: [candidates, ocr-done]}
    replay: true
    feeds: true

# The product's defaults, for those that values.yaml does not set.
settings:
  ARCHIVE_DOWNLOAD_TIMEOUT_SECONDS: 30
  ARCHIVE_TIMEOUT_SECONDS: 5
  BATCH_PAGES: 48
  DEEP_TURN_SECONDS: 45
  DELIVERY_LEASE_SECONDS: 60
  DELIVERY_TIMEOUT_SECONDS: 15
  MAIL_TIMEOUT_SECONDS: 60
  MAX_PAGES: 2000
  PAPERLESS_DOWNLOAD_TIMEOUT_SECONDS: 300
  PAPERLESS_TIMEOUT_SECONDS: 30
  SANDBOX_SECONDS: 60
  SCREENING_SECONDS: 120
  TAGGING_TIMEOUT_SECONDS: 180
