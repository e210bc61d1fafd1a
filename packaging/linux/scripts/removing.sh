#!/bin/sh
set -e
unit=natron-@ROLE@.service
# dpkg says remove, and rpm how many versions will be left.
case $1 in remove | 0) ;; *) exit 0 ;; esac
command -v systemctl >/dev/null || exit 0
systemctl --quiet --no-reload disable "$unit"
[ -d /run/systemd/system ] || exit 0
if grep -q "/$unit\$" /proc/self/cgroup; then
  systemctl --no-block stop "$unit" # The daemon is waiting for the job that runs this.
else
  systemctl stop "$unit"
fi
