version: "2"
run:
  tests: true
  build-tags: [peers]
linters:
  default: standard
  enable:
    - bodyclose
    - errorlint
    - gochecknoinits
    - gocritic
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
  settings:
    errorlint:
      # Some messages quote an error that callers must not match.
      errorf: false
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/wicket-policy/wicket]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
