#!/bin/sh
# Makes the service's user, and starts the service or restarts it on the new binary.
set -e

case "$1" in configure | abort-upgrade | abort-remove | abort-deconfigure) ;; *) exit 0 ;; esac

adduser --quiet --system --group --home /var/lib/spinslip --no-create-home spinslip

# This is true on a first install too, and false once the owner has disabled the service.
if deb-systemd-helper --quiet was-enabled spinslip.service; then
  deb-systemd-helper enable spinslip.service >/dev/null
else
  deb-systemd-helper update-state spinslip.service >/dev/null
fi

if [ -d /run/systemd/system ]; then
  systemctl --system daemon-reload
  deb-systemd-invoke restart spinslip.service || echo "spinslip did not start; see: sudo journalctl -u spinslip" >&2
fi

if [ "$1" = configure ] && [ -z "$2" ]; then
  echo "To sign in to spinslip, run: sudo spinslip admin-link"
fi
