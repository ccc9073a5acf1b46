# One machine: the gateway on SQLite, and the detector on a network with no way out.
#
#   echo "SIDECAR_TOKEN=$(openssl rand -hex 24)" >> configs/.env
#   docker compose -f configs/compose.yaml up --build
#
# Provider keys and any NYMGATE_* settings go into configs/.env too.

name: nymgate

services:
  gateway:
    build: {context: .., target: gateway}
    env_file: [{path: .env, required: false}]
    environment:
      NYMGATE_REDACTION__SIDECAR_URL: http://sidecar:8090
      NYMGATE_REDACTION__SIDECAR_TOKEN: env:SIDECAR_TOKEN
      SIDECAR_TOKEN: ${SIDECAR_TOKEN:?set it to a long random string}
    ports: ["127.0.0.1:8080:8080"]
    networks: [default, detector]
    volumes: [data:/data]
    depends_on:
      sidecar: {condition: service_healthy}
    # Open streams get 30 s, and then usage is flushed.
    stop_grace_period: 50s
    restart: unless-stopped
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]

  sidecar:
    build: {context: .., target: sidecar}
    environment:
      SIDECAR_TOKEN: ${SIDECAR_TOKEN:?set it to a long random string}
    networks: [detector]
    restart: unless-stopped
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: [no-new-privileges:true]

networks:
  detector: {internal: true}

volumes:
  data:
