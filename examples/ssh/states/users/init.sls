operators:
  group.present

{% for name, user in pillar['users'].items() %}
user-{{ name }}:
  user.present:
    - name: {{ name | yaml_encode }}
    - shell: /bin/bash
    - groups: [operators]
    - remove_groups: False
    - require:
      - group: operators
  file.directory:
    - name: /home/{{ name }}
    - user: {{ name | yaml_encode }}
    - mode: '0750'
    - require:
      - user: user-{{ name }}

{% for key in user['keys'] %}
key-{{ name }}-{{ loop.index }}:
  ssh_auth.present:
    - name: {{ key | yaml_encode }}
    - user: {{ name | yaml_encode }}
    - require:
      - file: user-{{ name }}
{% endfor %}
{% endfor %}
