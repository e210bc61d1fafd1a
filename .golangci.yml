version: "2"

run:
  build-tags: [hosts, wine]

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - gochecknoinits
    - gocritic
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  settings:
    errcheck:
      # These return a diagnostic that is already recorded, so that advice can be added to it.
      exclude-functions:
        - (*github.com/natron-cm/natron/internal/diag.Diagnostic).WithHelp
        - (*github.com/natron-cm/natron/internal/diag.Diagnostic).WithNote
        - (*github.com/natron-cm/natron/states/compile.loader).fail
        - (*github.com/natron-cm/natron/states/compile.loader).warn
        # Like Close, once the work is done.
        - (*golang.org/x/sys/windows/svc/mgr.Mgr).Disconnect
    staticcheck:
      # Some messages are Salt's own, which scripts match.
      checks: [all, -ST1005, -QF1008]
    gocritic:
      disabled-checks: [ifElseChain]
    revive:
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: exported
          arguments: [disableStutteringCheck]
        - name: indent-error-flow
        - name: package-comments
        - name: receiver-naming
        - name: unreachable-code
    depguard:
      rules:
        nats:
          files: ["!**/transport/**", "!**/bench/floor/**", "!$test"]
          deny:
            - pkg: github.com/nats-io
              desc: only transport talks to NATS
        master:
          files: ["**/master/**", "!$test"]
          deny:
            - pkg: github.com/natron-cm/natron/minion
        minion:
          files: ["**/minion/**", "**/cmd/natron-minion/**", "!$test"]
          deny:
            - pkg: github.com/natron-cm/natron/master
            - pkg: github.com/natron-cm/natron/transport/broker
              desc: the minion has no NATS server linked in
        transport:
          files: ["**/transport/**", "!$test"]
          deny:
            - pkg: github.com/natron-cm/natron/master
            - pkg: github.com/natron-cm/natron/minion
            - pkg: github.com/natron-cm/natron/states
        offline:
          files: ["**/states/**", "**/pillar/**", "**/grains/**", "!$test"]
          deny:
            - pkg: github.com/natron-cm/natron/transport
              desc: these work the same with no master
        host:
          files: ["**/internal/host/**", "!$test"]
          deny:
            - pkg: github.com/natron-cm/natron/states
            - pkg: github.com/natron-cm/natron/internal/modules
        modules:
          files: ["**/internal/modules/**", "!$test"]
          deny:
            - pkg: github.com/natron-cm/natron/minion
              desc: functions run on the master too
        jinja:
          files: ["**/internal/jinja/**", "!$test"]
          deny:
            - pkg: github.com/natron-cm/natron/internal/call
              desc: the language knows nothing of Salt
  exclusions:
    presets: [std-error-handling]
    rules:
      # A conversion that one system does not need, another does.
      - linters: [unconvert]
        path: _unix\.go$
      # The type's own comment documents a function or a state.
      - linters: [revive]
        text: 'exported method \w+\.(Call|Run|Plan|React|DecodeArg) should have comment'

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
