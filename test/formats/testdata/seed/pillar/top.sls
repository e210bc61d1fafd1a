base:
  '*': [sealed, plan]
