VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
DIST ?= build/dist

.PHONY: dist test-endpoint baselines

dist:
	@.ci/need go
	internal/release/dist.sh "$(VERSION)" "$(DIST)" $(PLATFORMS)

# One package at a time, because they share the endpoint.
test-endpoint: $(NODE_TOOLS)
	@test -n "$(ENDPOINT)" || { echo 'Name the emulator: make test-endpoint ENDPOINT=http://localhost.localstack.cloud:4566' >&2; exit 1; }
	@.ci/need go node
	AWS_ENDPOINT_URL="$(ENDPOINT)" go test -count=1 -p 1 -timeout 30m $(or $(ARGS),./infra/app ./shared/...)

baselines:
	@.ci/need go python
	go test -count=1 ./shared/service -run '^TestCompatibility' -update-baselines
