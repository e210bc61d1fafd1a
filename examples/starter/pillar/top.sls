# Which hosts get which data. `common` is common.sls.
base:
  '*':
    - common
