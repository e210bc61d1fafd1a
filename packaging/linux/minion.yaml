# The minion's settings, under Salt's names. Files in minion.d/*.conf override these.
# Set one of the next two, then: systemctl enable --now natron-minion

# A line from `natron key token` on the master.
#join_token: natron://...

# Or the master's name. The key then waits there for `natron key accept`.
#master: master.example.com

# This host's name in the fleet, if not its host name.
#id: web1
