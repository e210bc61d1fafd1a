name: natron-minion
arch: ${ARCH}
version: ${VERSION}
section: admin
priority: optional
maintainer: The Natron project
license: Apache-2.0
description: |
  Remote execution and configuration management: minion
  All that a managed host needs. It does not start until it is enabled.
scripts:
  postinstall: minion/installed.sh
  preremove: minion/removing.sh
  postremove: minion/removed.sh
contents:
  - {src: bin/natron-minion, dst: /usr/bin/natron-minion}
  - {src: natron-minion.service, dst: /usr/lib/systemd/system/natron-minion.service}
  - {dst: /etc/natron, type: dir}
  - {dst: /etc/natron/minion.d, type: dir, file_info: {mode: 0700}}
  - {src: minion.yaml, dst: /etc/natron/minion, type: config|noreplace, file_info: {mode: 0600}}
  - {src: minion.logrotate, dst: /etc/logrotate.d/natron-minion, type: config|noreplace}
  - {src: minion/bash/*, dst: /usr/share/bash-completion/completions/}
  - {src: minion/fish/*, dst: /usr/share/fish/vendor_completions.d/}
  - {src: minion/zsh/*, dst: /usr/share/zsh/vendor-completions/, packager: deb}
  - {src: minion/zsh/*, dst: /usr/share/zsh/site-functions/, packager: rpm}
  - {src: LICENSE, dst: /usr/share/doc/natron-minion/copyright, packager: deb}
  - {src: LICENSE, dst: /usr/share/licenses/natron-minion/LICENSE, type: license, packager: rpm}
