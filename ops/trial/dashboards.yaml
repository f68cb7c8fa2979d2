apiVersion: 1
providers:
  - {name: awbflow, type: file, options: {path: /etc/grafana/dashboards}}
