# Which hosts get which states. `motd` is motd/init.sls.
base:
  '*':
    - motd
