#!/bin/sh
# Forgets the service. The plays may be the only copy, so they stay, with their backups and their user.
set -e

if [ "$1" = remove ] && [ -d /run/systemd/system ]; then
  systemctl --system daemon-reload || true
fi

if [ "$1" = purge ]; then
  if command -v deb-systemd-helper >/dev/null; then
    deb-systemd-helper purge spinslip.service >/dev/null || true
  fi
  echo "spinslip's plays and backups are kept, in /var/lib/spinslip and /var/backups/spinslip."
fi
