# Two gateways behind HAProxy, on PostgreSQL and Redis.
#
#   for name in NYMGATE_SECRET SIDECAR_TOKEN POSTGRES_PASSWORD REDIS_PASSWORD; do
#       echo "$name=$(openssl rand -hex 24)" >> configs/.env
#   done
#   docker compose -f configs/compose.replicas.yaml up --build
#
# Provider keys and any NYMGATE_* settings go into configs/.env too. Keep a copy of NYMGATE_SECRET.

name: nymgate-replicas

services:
  balancer:
    image: haproxy:lts-alpine
    ports: ["127.0.0.1:8080:8080"]
    volumes: [./haproxy.cfg:/usr/local/etc/haproxy/haproxy.cfg:ro]
    depends_on:
      gateway: {condition: service_healthy}
    stop_grace_period: 50s
    restart: unless-stopped

  gateway:
    # The volume is shared, so that a replica stores the usage that a crashed one had journalled.
    extends: {file: compose.yaml, service: gateway}
    deploy: {replicas: 2}
    environment:
      NYMGATE_SECRET: ${NYMGATE_SECRET:?every replica needs the same long random string}
      NYMGATE_STORAGE__DATABASE_URL: postgresql://nymgate:${POSTGRES_PASSWORD}@postgres/nymgate
      NYMGATE_STORAGE__REDIS_URL: redis://:${REDIS_PASSWORD}@redis/0
    ports: !reset []
    networks: [storage]
    depends_on:
      postgres: {condition: service_healthy}
      redis: {condition: service_healthy}

  sidecar:
    extends: {file: compose.yaml, service: sidecar}

  postgres:
    image: postgres:17-alpine
    environment:
      POSTGRES_USER: nymgate
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to random letters and digits}
    networks: [storage]
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      # Over TCP, which the server that sets up a new database does not listen on.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=nymgate]
      interval: 5s
      start_period: 30s
    restart: unless-stopped

  redis:
    image: redis:7-alpine
    # Nothing is saved: counters are rebuilt from the usage rows.
    command: [redis-server, --save, "", --requirepass, "${REDIS_PASSWORD}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it to random letters and digits}
    networks: [storage]
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 5s
    restart: unless-stopped

networks:
  detector: {internal: true}
  storage: {internal: true}

volumes:
  data:
  postgres:
