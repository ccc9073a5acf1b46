# A scrape job for Nymgate. The file holds the token that `server.metrics_token` refers to.

global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: nymgate
    authorization: {credentials_file: metrics-token}
    # Every replica, and not the load balancer.
    static_configs:
      - targets: ["127.0.0.1:8080"]
