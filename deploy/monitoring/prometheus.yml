# A whole Prometheus configuration for a coordinator started with --http 127.0.0.1:8080.
global:
  scrape_interval: 30s
rule_files:
  - alerts.yml
scrape_configs:
  - job_name: shiftwork
    static_configs:
      - targets: ["127.0.0.1:8080"]
    # With --http-token:
    # authorization:
    #   credentials_file: /etc/prometheus/shiftwork-token
