ana:
  - targets: ['web*']
    functions: ['test.*']
