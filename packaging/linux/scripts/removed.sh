#!/bin/sh
set -e
role=@ROLE@
[ ! -d /run/systemd/system ] || systemctl daemon-reload
[ "$1" = purge ] || exit 0
# The user natron stays, or a later account could get its number, and with that the pillar.
rm -rf "/var/lib/natron-$role" "/var/log/natron-$role" "/run/natron-$role" "/run/natron-$role.pid" "/etc/natron/$role.d"
[ $role = master ] || rm -f /etc/natron/minion_id /etc/natron/grains
rmdir /etc/natron 2>/dev/null || true
