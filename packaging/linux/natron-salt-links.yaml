name: natron-salt-links
arch: all
version: ${VERSION}
section: admin
priority: optional
maintainer: The Natron project
license: Apache-2.0
description: |
  Salt's command names for Natron
  Links that stand in for salt, salt-call, salt-key, salt-run, salt-master and salt-minion.
overrides:
  deb:
    depends: [natron | natron-minion]
    conflicts: [salt-common, salt-master, salt-minion]
  rpm:
    depends: [(natron or natron-minion)]
    conflicts: [salt, salt-master, salt-minion]
contents:
  - {src: natron-exec, dst: /usr/bin/salt, type: symlink}
  - {src: natron, dst: /usr/bin/salt-key, type: symlink}
  - {src: natron, dst: /usr/bin/salt-master, type: symlink}
  - {src: natron, dst: /usr/bin/salt-run, type: symlink}
  - {src: natron-minion, dst: /usr/bin/salt-call, type: symlink}
  - {src: natron-minion, dst: /usr/bin/salt-minion, type: symlink}
  - {src: links/bash/*, dst: /usr/share/bash-completion/completions/}
  - {src: links/fish/*, dst: /usr/share/fish/vendor_completions.d/}
  - {src: links/zsh/*, dst: /usr/share/zsh/vendor-completions/, packager: deb}
  - {src: links/zsh/*, dst: /usr/share/zsh/site-functions/, packager: rpm}
  - {src: LICENSE, dst: /usr/share/doc/natron-salt-links/copyright, packager: deb}
  - {src: LICENSE, dst: /usr/share/licenses/natron-salt-links/LICENSE, type: license, packager: rpm}
