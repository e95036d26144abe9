#!/bin/sh
# Runs spinslip on the service's folders and, for root, with the service's settings.
set -eu
binary=/usr/libexec/spinslip/spinslip

# This reads the file as systemd does. A shell would act on the `&` in a URL or the `$` in a password.
export_settings() {
  # shellcheck disable=SC2162 # A backslash escapes the next character for systemd too.
  while read line || [ -n "$line" ]; do
    name="${line%%[=[:space:]]*}"
    case "$name" in '' | [0-9]* | *[!A-Za-z0-9_]*) continue ;; esac
    case "$line" in *=*) value="${line#*=}" ;; *) continue ;; esac
    value="${value#"${value%%[![:space:]]*}"}"
    value="${value%"${value##*[![:space:]]}"}"
    case "$value" in \"*\" | \'*\') value="${value#?}" && value="${value%?}" ;; esac
    export "$name=$value"
  done </etc/spinslip.conf
}

if [ "$(id -u)" -eq 0 ]; then
  export_settings
  # What root restores into a lost folder has to belong to the service.
  [ -e /var/lib/spinslip ] || install -d -o spinslip -g spinslip -m 0700 /var/lib/spinslip
fi

# Someone who forgets sudo is refused, where they would otherwise get an empty database of their own.
export SPINSLIP_DATA_DIR="${SPINSLIP_DATA_DIR:-/var/lib/spinslip}"
export SPINSLIP_BACKUP_DIR="${SPINSLIP_BACKUP_DIR:-/var/backups/spinslip}"

# A running service may write only to the data folder that it started with, and not to one that replaced it.
if [ "${1:-}" = restore ] && [ "${2:-}" != --help ] && [ "$(id -u)" -eq 0 ] && [ -d /run/systemd/system ]; then
  "$binary" "$@"
  exec systemctl try-restart spinslip.service
fi
exec "$binary" "$@"
