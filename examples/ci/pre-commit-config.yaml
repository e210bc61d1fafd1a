# Save as .pre-commit-config.yaml. This uses the natron on your PATH.
repos:
  - repo: local
    hooks:
      - id: natron-validate
        name: natron validate
        entry: natron validate
        language: system
        pass_filenames: false
        always_run: true
