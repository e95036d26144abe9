# Start:    docker compose up -d
# Sign in:  docker compose exec spinslip spinslip admin-link
# The manual is docs/installing.md.
services:
  spinslip:
    build: .
    ports:
      - "${SPINSLIP_PUBLISH:-3345}:3345"
    environment:
      SPINSLIP_PUBLIC_URL: "${SPINSLIP_PUBLIC_URL:-}"
      # The private PostgreSQL is safe here, since its folder is a volume.
      SPINSLIP_REQUIRE_DATABASE_URL: "false"
      SPINSLIP_DATA_DIR: /var/lib/spinslip
      SPINSLIP_BACKUP_DIR: /var/backups/spinslip
    volumes:
      - data:/var/lib/spinslip
      - backups:/var/backups/spinslip
    # PostgreSQL's watchdog is an orphan, which only an init collects.
    init: true
    restart: unless-stopped
    # Requests get 20 seconds to finish, and PostgreSQL then gets 30 to stop.
    stop_grace_period: 60s
    # PostgreSQL's parallel queries can outgrow the default of 64 MB.
    shm_size: 256m
    logging:
      driver: json-file
      options:
        max-size: 10m
        max-file: "3"

# With fixed names, the plays are still found after this folder is renamed.
# `docker compose down --volumes` deletes both: the plays and their backups.
volumes:
  data:
    name: spinslip-data
  backups:
    name: spinslip-backups
