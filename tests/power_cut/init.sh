#!/bin/sh
# The guest's first process. The host reads the lines that start with @.
set -eu
export PATH=/bin SPINSLIP_DATA_DIR=/server/data SPINSLIP_STATE_DIR=/client/state
# A drainer would hide a spool that is not durable, by moving its plays to the server.
export SPINSLIP_NO_DRAIN=1 SPINSLIP_SPOOL_MAX_ITEMS=10000 SPINSLIP_HTTP_TIMEOUT=300

/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t devtmpfs dev /dev
mkdir /dev/shm
mount -t tmpfs shm /dev/shm
for module in /modules/*; do insmod "$module"; done
ip link set lo up
ip link set eth0 up
ip address add 10.0.2.15/24 dev eth0

# The kernel's timers would write out what a program forgot to sync. So would one program's sync
# for the other, if they shared a journal.
echo 0 >/proc/sys/vm/dirty_writeback_centisecs
mount -t ext4 -o commit=300 /dev/vda /server
mount -t ext4 -o commit=300 /dev/vdb /client

if grep -q without_fsync /proc/cmdline; then
    echo /libeatmydata.so >/etc/ld.so.preload
fi

spinslip serve --listen 0.0.0.0:3345 --rate-limit 0 --cover-hosts none --log-level warn &
server=$!
until wget -q -O /dev/null http://127.0.0.1:3345/readyz 2>/dev/null; do
    kill -0 "$server"
    sleep 1
done

if [ ! -e /client/token ]; then
    spinslip token create >/client/token
    spinslip login --server http://127.0.0.1:3345 --token-stdin </client/token
    sync
fi
# An emulated server can be slow enough for a 503.
spinslip flush || spinslip flush || spinslip flush
echo "@ready $(cat /client/token)"

read -r _
while true; do
    title="Post $(cat /proc/sys/kernel/random/uuid)"
    key=$(spinslip post --artist "The Harbour Lights" --title "$title")
    echo "@posted $key $title"
done
