site:
  folder: C:\Sites\intranet
  program: C:\Program Files\Intranet\indexer.exe
  account: svc-intranet
  # Replace this with the output of natron secret encrypt.
  password: !secret Change-me-4711
  editors: Intranet Editors
