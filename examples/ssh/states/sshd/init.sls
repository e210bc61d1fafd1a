openssh-server:
  pkg.installed

/etc/ssh/sshd_config:
  file.managed:
    - source: salt://sshd/sshd_config.jinja
    - template: jinja
    - mode: '0644'
    - require:
      - pkg: openssh-server

ssh:
  service.running:
    - enable: True
    - watch:
      - file: /etc/ssh/sshd_config
