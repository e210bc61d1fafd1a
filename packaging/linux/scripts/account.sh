#!/bin/sh
set -e
getent group natron >/dev/null || groupadd --system natron
getent passwd natron >/dev/null ||
  useradd --system --gid natron --home-dir /var/lib/natron-master --no-create-home --shell /usr/sbin/nologin --comment 'Natron master' natron
