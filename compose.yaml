# Untested: no container engine has run this file.
# Set POSTGRES_PASSWORD to letters and digits, run `docker compose up`, and find the first admin's link in the log.
services:
  stepmark:
    build: .
    environment:
      STEPMARK_DB: postgres://stepmark:${POSTGRES_PASSWORD:?set a password}@postgres/stepmark
      STEPMARK_PUBLIC_URL: ${STEPMARK_PUBLIC_URL:-http://localhost:3000}
      # A proxy on this host reaches the container from the network's gateway.
      STEPMARK_TRUSTED_PROXIES: ${STEPMARK_TRUSTED_PROXIES:-172.29.53.1}
      STEPMARK_SSO_SECRET: ${STEPMARK_SSO_SECRET:-}
      # A model endpoint's key goes here too, such as STEPMARK_KEY_OPENAI: ${STEPMARK_KEY_OPENAI}
    ports: ["127.0.0.1:3000:3000"]
    depends_on:
      postgres: { condition: service_healthy }
    stop_grace_period: 40s
    restart: unless-stopped

  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: stepmark
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set a password}
    volumes: ["postgres:/var/lib/postgresql/data"]
    healthcheck:
      test: ["CMD", "pg_isready", "-h", "127.0.0.1", "-U", "stepmark"]
      interval: 3s
    restart: unless-stopped

networks:
  default:
    ipam:
      config: [{ subnet: 172.29.53.0/24, gateway: 172.29.53.1 }]

volumes:
  postgres:
