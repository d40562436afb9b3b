version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errname
    - errorlint
    - exhaustive
    - gocritic
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - sloglint
    - testifylint
    - unconvert
    - unparam
    - usetesting
  settings:
    exhaustive:
      default-signifies-exhaustive: true
    misspell:
      mode: restricted
    revive:
      enable-default-rules: true
      rules:
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
    depguard:
      rules:
        mains-only-wire:
          files: ["**/functions/**"]
          list-mode: strict
          allow: [$gostd, github.com/belfry-notify/belfry/shared/service]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/belfry-notify/belfry]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
