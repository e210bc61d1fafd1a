name: natron
arch: ${ARCH}
version: ${VERSION}
section: admin
priority: optional
maintainer: The Natron project
license: Apache-2.0
description: |
  Remote execution and configuration management: master and commands
  The master, which runs as the user natron once it is enabled, and the operator's commands.
overrides:
  rpm: {depends: [/usr/sbin/useradd]}
scripts:
  preinstall: master/account.sh
  postinstall: master/installed.sh
  preremove: master/removing.sh
  postremove: master/removed.sh
deb:
  predepends: [passwd]
contents:
  - {src: bin/natron, dst: /usr/bin/natron}
  - {src: bin/natron-exec, dst: /usr/bin/natron-exec}
  - {src: natron-master.service, dst: /usr/lib/systemd/system/natron-master.service}
  - {dst: /etc/natron, type: dir}
  - {dst: /etc/natron/master.d, type: dir}
  - {src: master.yaml, dst: /etc/natron/master, type: config|noreplace, file_info: {mode: 0640, group: natron}}
  - {src: master.logrotate, dst: /etc/logrotate.d/natron-master, type: config|noreplace}
  - {src: master/bash/*, dst: /usr/share/bash-completion/completions/}
  - {src: master/fish/*, dst: /usr/share/fish/vendor_completions.d/}
  - {src: master/zsh/*, dst: /usr/share/zsh/vendor-completions/, packager: deb}
  - {src: master/zsh/*, dst: /usr/share/zsh/site-functions/, packager: rpm}
  - {src: LICENSE, dst: /usr/share/doc/natron/copyright, packager: deb}
  - {src: LICENSE, dst: /usr/share/licenses/natron/LICENSE, type: license, packager: rpm}
