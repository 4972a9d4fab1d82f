# Each of Myelin's processes in a container of its own, with PostgreSQL, NATS and Valkey.
# The two buckets and the TLS proxy are yours. docs/deployment.md says what goes into .env.
name: myelin

x-myelin: &myelin
  build:
    context: ../..
    dockerfile: deploy/container/Dockerfile
  init: true
  read_only: true
  tmpfs: [/tmp]
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 30s
  # Any further MYELIN_ setting.
  env_file: .env
  environment:
    MYELIN_DATABASE_URL: postgresql://myelin:${POSTGRES_PASSWORD:?}@postgres/myelin
    MYELIN_NATS_URL: nats://nats:4222
    MYELIN_VALKEY_URL: redis://valkey:6379
    MYELIN_S3_URL: ${MYELIN_S3_URL:?}
    MYELIN_KEYRING_URL: ${MYELIN_KEYRING_URL:?}
    MYELIN_MASTER_KEY: ${MYELIN_MASTER_KEY:?}
    MYELIN_PUBLIC_URL: ${MYELIN_PUBLIC_URL:?}
    # A proxy on the host comes from the gateway.
    MYELIN_TRUSTED_PROXIES: 172.30.74.1

x-process: &process
  <<: *myelin
  restart: unless-stopped
  depends_on:
    migrate: {condition: service_completed_successfully}
    nats: {condition: service_started}
    valkey: {condition: service_started}

services:
  migrate:
    <<: *myelin
    command: [migrate]
    depends_on:
      postgres: {condition: service_healthy}

  edge:
    <<: *process
    command: [serve, edge, --host, 0.0.0.0]
    ports: ["127.0.0.1:7420:7420", "7422:7422"]
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:7420/readyz')"]
      interval: 30s
      start_period: 30s

  projector:
    <<: *process
    command: [serve, projector]

  runner:
    <<: *process
    command: [serve, runner]

  postgres:
    image: postgres:18
    restart: unless-stopped
    shm_size: 256mb
    environment:
      POSTGRES_USER: myelin
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?}
    volumes: ["postgres:/var/lib/postgresql"]
    healthcheck:
      # Over TCP, which the server that only sets up a new database does not offer.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, myelin]
      interval: 5s
      retries: 30

  # These two hold only what may be lost.
  nats:
    image: nats:2.11
    restart: unless-stopped
    command: [--jetstream]

  valkey:
    image: valkey/valkey:9
    restart: unless-stopped
    command: [valkey-server, --save, "", --maxmemory, 64mb, --maxmemory-policy, allkeys-lru]

networks:
  default:
    ipam:
      config: [{subnet: 172.30.74.0/24, gateway: 172.30.74.1}]

volumes:
  postgres:
