version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - forbidigo
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nilnil
    - noctx
    - nolintlint
    - revive
    - rowserrcheck
    - sqlclosecheck
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        engines:
          files: ["**/internal/record/**", "**/internal/connector/**", "**/internal/step/**", "**/internal/replication/**"]
          deny:
            - {pkg: go.temporal.io, desc: engines and connectors do not know Temporal}
        workflows:
          files: ["**/workflows/**", "**/starter/**", "!$test"]
          deny:
            - {pkg: github.com/sluice/sluice/internal, desc: workflows and the starter know only wire}
        server:
          files: ["!**/internal/embedded/**"]
          deny:
            - {pkg: go.temporal.io/server, desc: the server is slow to link}
            - {pkg: golang.org/x/sys, desc: what differs between systems belongs in internal/platform}
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    exhaustive:
      default-signifies-exhaustive: true
    forbidigo:
      analyze-types: true
      forbid:
        - {pattern: '^testing\.(T|B|TB|common)\.Skip', msg: only testenv skips a test}
        - {pattern: '^syscall\.([^S]|S[^I]|SIG(STOP|CONT|USR|TSTP|WINCH|CHLD))', msg: what differs between systems belongs in internal/platform}
  exclusions:
    presets: [std-error-handling]
    rules:
      - {path: '^(internal/platform|bench|faults)/|_test\.go$', text: belongs in internal/platform}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/sluice/sluice]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
