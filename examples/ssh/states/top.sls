base:
  '*':
    - users
    - sshd
