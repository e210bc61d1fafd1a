- id: natron-validate
  name: natron validate
  description: Check a Salt tree's pillar, states and templates for every host.
  entry: natron validate
  language: golang
  # A change to any file, or its removal, can break a state elsewhere.
  pass_filenames: false
  always_run: true
