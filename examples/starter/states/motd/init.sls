# The message that people see when they log in.
motd:
  file.managed:
    - source: salt://motd/motd.jinja
    - template: jinja
{%- if grains['os_family'] == 'Windows' %}
    - name: C:\Users\Public\Desktop\motd.txt
{%- else %}
    - name: /etc/motd
    - mode: '0644'
{%- endif %}
