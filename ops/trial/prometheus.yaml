# For compose.yaml. Targets get the labels that the chart's ServiceMonitor gives them.
global:
  scrape_interval: 15s
  evaluation_interval: 15s
rule_files: [rules.yaml]
scrape_configs:
  - job_name: awbflow
    dns_sd_configs:  # finds every replica of a scaled service
      - type: A
        port: 8080
        names: [
          ingress, render, ocr, ocr-deep, match, dedup, batch, action-outbox, console, monitor,
          transcribe, tagging, replay-render, replay-ocr, replay-match,
        ]
    relabel_configs:
      - {target_label: namespace, replacement: trial}
      - {target_label: component, source_labels: [__meta_dns_name]}
      - {target_label: pod, source_labels: [__address__]}
