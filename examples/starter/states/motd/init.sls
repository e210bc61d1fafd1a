# The message that people see when they log in.
{% if grains['os_family'] != 'Windows' %}
/etc/motd:
  file.managed:
    - source: salt://motd/motd.jinja
    - template: jinja
    - mode: '0644'
{% endif %}
