# Who may log in. Each gets an account, a home folder and the public keys listed here.
users:
  admin:
    keys: []  # - ssh-ed25519 AAAA... you@laptop
  deploy:
    keys: []
