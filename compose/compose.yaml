# pail on the demo lake, with Prometheus and Grafana. docs/deploying.md says how to run it.
name: pail

x-password: &password ${PASSWORD:?set PASSWORD, which every service asks for}

services:
  pail:
    build: { context: .., dockerfile: compose/Dockerfile }
    entrypoint: [serve-demo, /demo]
    environment:
      ADMIN_PASSWORD: *password
      PAIL_SPARK: ${SPARK:-}
      PAIL_INIT: ${INIT:+/init/${INIT}}
      PAIL_ALLOW: s3://lake
      AWS_ENDPOINT_URL: http://s3:8333
      AWS_REGION: us-east-1
      AWS_ACCESS_KEY_ID: pail
      AWS_SECRET_ACCESS_KEY: *password
      AWS_EC2_METADATA_DISABLED: "true"
    ports: ["127.0.0.1:5433:5433", "127.0.0.1:9433:9433", "127.0.0.1:9443:9443"]
    volumes:
      - data:/data
      - demo:/demo
      - ./init:/init:ro
      - warehouse:/opt/hive/data/warehouse:ro
    read_only: true
    cap_drop: [ALL]

  # It has no logins, so only Grafana reaches it.
  prometheus:
    image: prom/prometheus:v3.5.0
    volumes: [./prometheus:/etc/prometheus:ro, prometheus:/prometheus]

  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_SECURITY_ADMIN_USER: pail
      GF_SECURITY_ADMIN_PASSWORD: *password
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /etc/grafana/dashboards/pail.json
      GF_ANALYTICS_REPORTING_ENABLED: "false"
    ports: ["127.0.0.1:3000:3000"]
    volumes: [./grafana/provisioning:/etc/grafana/provisioning:ro, ./grafana/dashboards:/etc/grafana/dashboards:ro]

  postgres:
    profiles: [postgres]
    image: postgres:16
    environment: { POSTGRES_USER: pail, POSTGRES_PASSWORD: *password }
    ports: ["127.0.0.1:5432:5432"]
    volumes: [postgres:/var/lib/postgresql/data]

  s3:
    profiles: [s3]
    image: chrislusf/seaweedfs:4.18
    command: [server, -dir=/data, -master.telemetry=false, -s3]
    environment: { AWS_ACCESS_KEY_ID: pail, AWS_SECRET_ACCESS_KEY: *password }
    ports: ["127.0.0.1:8333:8333"]
    volumes: [s3:/data]

  # It has no logins, so only pail reaches it. It sees the lake at the path at which pail does.
  spark:
    profiles: [spark]
    image: apache/spark:4.1.2
    command:
      - /opt/spark/bin/spark-submit
      - --class=org.apache.spark.sql.connect.service.SparkConnectServer
      - --conf=spark.ui.enabled=false
      - spark-internal
    volumes: [demo:/demo:ro]

  # It has no logins, so only the other services reach it. pail sees the warehouse at the path at which it does.
  hive:
    profiles: [hive]
    image: apache/hive:4.0.0
    environment: { SERVICE_NAME: metastore }
    volumes: [warehouse:/opt/hive/data/warehouse]

volumes: { data: {}, demo: {}, prometheus: {}, postgres: {}, s3: {}, warehouse: {} }
