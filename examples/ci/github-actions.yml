# Save as .github/workflows/validate.yml. Set the repository variable NATRON_REPOSITORY to where Natron's source is.
name: validate
on: [push, pull_request]
permissions:
  contents: read
jobs:
  validate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-go@v5
        with:
          go-version: "1.26"
          cache: false
      - name: Install Natron
        env:
          SOURCE: ${{ vars.NATRON_REPOSITORY }}
        run: |
          git clone --depth 1 "$SOURCE" "$RUNNER_TEMP/natron"
          go -C "$RUNNER_TEMP/natron" install ./cmd/natron
      - run: natron validate --format github
