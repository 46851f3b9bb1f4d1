# Fencepost with PostgreSQL. It reads POSTGRES_PASSWORD and the model's key from .env: see docs/install.md.
services:
  fencepost:
    build: .
    restart: unless-stopped
    depends_on:
      postgres: { condition: service_healthy }
    env_file: .env
    environment:
      FENCEPOST_DATABASE: postgres://fencepost@postgres/fencepost
      PGPASSWORD: &password ${POSTGRES_PASSWORD:?put POSTGRES_PASSWORD in .env}
    ports: ["127.0.0.1:8420:8420"] # plain HTTP, for a proxy with TLS
    volumes: ["fencepost:/var/lib/fencepost"]
    stop_grace_period: 90s
    pids_limit: 32768
    cap_drop: [ALL]
    security_opt:
      - no-new-privileges:true
      # Each of Docker's defaults for these three keeps bubblewrap from starting a sandbox.
      - seccomp=unconfined
      - apparmor=${APPARMOR_PROFILE:-unconfined}
      - systempaths=unconfined

  postgres:
    image: postgres:17
    restart: unless-stopped
    environment:
      POSTGRES_USER: fencepost
      POSTGRES_PASSWORD: *password
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      # Over TCP, which the server that first fills the folder does not answer.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=fencepost]
      interval: 5s
      start_period: 60s

volumes:
  fencepost:
  postgres:
