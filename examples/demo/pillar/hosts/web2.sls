app:
  password: brisk-owl
