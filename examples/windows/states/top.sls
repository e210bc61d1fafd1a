base:
  'kernel:Windows':
    - match: grain
    - site
