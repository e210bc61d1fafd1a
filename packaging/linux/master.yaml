# The master's settings, under Salt's names. Files in master.d/*.conf override these.
# After a change: systemctl reload natron-master

# The service runs as this user, and root's commands become it before they write a key.
user: natron

# Salt's master has this port too. Beside it, choose another.
#ret_port: 4506

#file_roots:
#  base: [/srv/salt]
#pillar_roots:
#  base: [/srv/pillar]
