# A host gets its own file under hosts/, and never sees another's.
base:
  '*':
    - common
  web1:
    - hosts.web1
  web2:
    - hosts.web2
  db1:
    - hosts.db1
