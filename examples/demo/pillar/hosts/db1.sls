app:
  password: coral-elk
