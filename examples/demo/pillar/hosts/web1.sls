app:
  password: amber-fox
