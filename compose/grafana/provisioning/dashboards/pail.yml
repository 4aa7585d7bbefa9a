apiVersion: 1
providers:
  - { name: pail, type: file, options: { path: /etc/grafana/dashboards } }
