app:
  workers: 2
