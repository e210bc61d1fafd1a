#!/bin/sh
# Nothing is started: a minion with no settings would trust whichever host answers to the name salt.
set -e
role=@ROLE@
[ -d /run/systemd/system ] || exit 0
systemctl daemon-reload
systemctl --quiet is-active "natron-$role" || exit 0
# This may be running in one of the daemon's own jobs, so it must not wait for the restart.
case $role in
master) systemctl --no-block restart natron-master ;;
minion) systemctl kill --kill-who=main --signal=USR1 natron-minion || true ;; # It may just have exited.
esac
