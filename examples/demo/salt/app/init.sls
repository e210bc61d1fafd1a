{% set home = grains['demo_home'] %}

app-folder:
  file.directory:
    - name: {{ home | yaml_encode }}
    - mode: '0750'

app-config:
  file.managed:
    - name: {{ (home ~ '/app.conf') | yaml_encode }}
    - source: salt://app/app.conf.jinja
    - template: jinja
    - require:
      - file: app-folder

app-password:
  file.managed:
    - name: {{ (home ~ '/password') | yaml_encode }}
    - contents_pillar: app:password
    - mode: '0600'
    - show_changes: False
    - require:
      - file: app-folder

app-reload:
  cmd.run:
    - name: echo reloaded
    - onchanges:
      - file: app-config
      - file: app-password
