GOLANGCI_VERSION := v2.15.0
GOLANGCI_LINT := build/golangci-lint-$(GOLANGCI_VERSION)/golangci-lint
NODE_TOOLS := node_modules/.package-lock.json
BIN := node_modules/.bin

.PHONY: help run test lint web bench bootstrap deploy

help:
	@echo 'make run     start Belfry on this machine; ARGS="--port 9090" goes to belfry dev'
	@echo 'make test    run every test'
	@echo 'make lint    run the linters and type checkers'
	@echo 'make web     rebuild the committed browser bundles; ARGS=bank builds one'
	@echo 'make bench   run the benchmarks'
	@echo 'make deploy  deploy to your AWS account, after make bootstrap; for a profile, AWS_PROFILE=prod make deploy'

run:
	@.ci/need go python
	@echo 'Building belfry'
	@go build -o build/belfry ./cmd/belfry
	@exec build/belfry dev $(ARGS)

# Go's test cache cannot see what a browser or the CDK reads, hence -count=1.
test: $(NODE_TOOLS)
	@.ci/need go python node chromium curl ps
	$(BIN)/vitest run
	go test -count=1 -timeout 20m ./...

lint: $(NODE_TOOLS) $(GOLANGCI_LINT)
	@.ci/need go node
	go vet ./...
	$(GOLANGCI_LINT) run --allow-parallel-runners
	$(BIN)/biome ci --error-on-warnings
	$(BIN)/tsc
	node web/build.mjs --check

web: $(NODE_TOOLS)
	node web/build.mjs $(ARGS)

# One package at a time, so that none is timed under another's load.
bench:
	@.ci/need go python
	go run ./bench
	go test -p 1 -run '^$$' -bench . ./...

bootstrap: $(NODE_TOOLS)
	@.ci/need go node
	$(BIN)/cdk bootstrap --no-notices $(ARGS)

deploy: $(NODE_TOOLS)
	@.ci/need go node
	$(BIN)/cdk deploy --no-notices --outputs-file build/outputs.json $(ARGS)
	@go run ./cmd/belfry doctor --outputs build/outputs.json --next-steps

$(NODE_TOOLS): package.json web/package.json package-lock.json
	@.ci/need node
	npm ci --ignore-scripts --no-audit --no-fund

$(GOLANGCI_LINT):
	@.ci/need go
	GOBIN="$(CURDIR)/$(@D)" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_VERSION)

include release.mk
