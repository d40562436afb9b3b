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
        # Imports point down only. Each rule names the packages that must not reach what it denies.
        below-service:
          files: ["**/shared/internal/**", "**/shared/{lease,idempotency,capture,client,schema,selector}/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/belfry-notify/belfry/shared/service
            - pkg: github.com/belfry-notify/belfry/localstack
            - pkg: github.com/belfry-notify/belfry/infra
            - pkg: github.com/belfry-notify/belfry/examples
            - pkg: github.com/aws/aws-lambda-go
        # A binary runs the start-up code of all that it imports.
        light-starts:
          files: ["**/shared/service/*.go", "**/shared/internal/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/belfry-notify/belfry/shared/internal/httpapi$
            - pkg: github.com/belfry-notify/belfry/shared/internal/carrier$
        below-wiring:
          files: ["**/shared/internal/{ops,ingest,fanout,deliver,digest,mail,letter,inbox,notice,live,auth,event,kind,recipient,scope,preference,transport,intake,worker,dynamo,config,problem,wire,address,metric}/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/belfry-notify/belfry/shared/internal/wiring$
        below-ops:
          files: ["**/shared/internal/{ingest,fanout,deliver,digest,mail,letter,inbox,notice,live,auth,event,kind,recipient,scope,preference,transport,intake,worker,dynamo,config,problem,wire,address,metric}/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/belfry-notify/belfry/shared/internal/ops$
        below-ingest:
          files: ["**/shared/internal/{fanout,deliver,digest,mail,letter,inbox,notice,live,auth,event,kind,recipient,scope,preference,transport,intake,worker,dynamo,config,problem,wire,address,metric}/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/belfry-notify/belfry/shared/internal/ingest$
        below-fanout:
          files: ["**/shared/internal/{deliver,digest,mail,letter,inbox,notice,live,auth,event,kind,recipient,scope,preference,transport,intake,worker,dynamo,config,problem,wire,address,metric}/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/belfry-notify/belfry/shared/internal/fanout$
        below-deliver:
          files: ["**/shared/internal/{digest,mail,letter,inbox,notice,live,auth,event,kind,recipient,scope,preference,transport,intake,worker,dynamo,config,problem,wire,address,metric}/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/belfry-notify/belfry/shared/internal/deliver$
        below-digest:
          files: ["**/shared/internal/{mail,letter,inbox,notice,live,auth,event,kind,recipient,scope,preference,transport,intake,worker,dynamo,config,problem,wire,address,metric}/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/belfry-notify/belfry/shared/internal/digest$
        below-mail:
          files: ["**/shared/internal/{letter,inbox,notice,live,auth,event,kind,recipient,scope,preference,transport,intake,worker,dynamo,config,problem,wire,address,metric}/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/belfry-notify/belfry/shared/internal/mail$
        below-letter:
          files: ["**/shared/internal/{inbox,notice,live,auth,event,kind,recipient,scope,preference,transport,intake,worker,dynamo,config,problem,wire,address,metric}/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/belfry-notify/belfry/shared/internal/letter$
        below-readers:
          files: ["**/shared/internal/{event,kind,recipient,scope,preference,transport,intake,worker,dynamo,config,problem,wire,address,metric}/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/belfry-notify/belfry/shared/internal/inbox$
            - pkg: github.com/belfry-notify/belfry/shared/internal/notice$
            - pkg: github.com/belfry-notify/belfry/shared/internal/live$
            - pkg: github.com/belfry-notify/belfry/shared/internal/auth$
        below-concepts:
          files: ["**/shared/internal/{dynamo,config,problem,wire,address,metric}/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/belfry-notify/belfry/shared/internal/event$
            - pkg: github.com/belfry-notify/belfry/shared/internal/kind$
            - pkg: github.com/belfry-notify/belfry/shared/internal/recipient$
            - pkg: github.com/belfry-notify/belfry/shared/internal/scope$
            - pkg: github.com/belfry-notify/belfry/shared/internal/preference$
            - pkg: github.com/belfry-notify/belfry/shared/internal/transport$
            - pkg: github.com/belfry-notify/belfry/shared/internal/intake$
            - pkg: github.com/belfry-notify/belfry/shared/internal/worker$
        examples-use-what-is-public:
          files: ["**/examples/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/belfry-notify/belfry/shared/internal
            - pkg: github.com/belfry-notify/belfry/internal

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/belfry-notify/belfry]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
