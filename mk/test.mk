export PATH := $(TOOLS)/bin:$(PATH)

.PHONY: tools test test-race lint

# The control plane and helm, for the targets that need a cluster.
tools:
	@hack/install-tools.sh cluster $(TOOLS)

test: build ## Run all tests, against a real control plane that it installs
	@hack/install-tools.sh test $(TOOLS)
	WICKET_BINARY=$(WICKET) go test -count=1 -vet=off -timeout=20m ./...

test-race: tools ## Run the engine's tests under the race detector (needs a C compiler)
	CGO_ENABLED=1 go test -race -vet=off -timeout=30m ./engine/... ./features/...

lint: ## Run go vet, golangci-lint and regal
	@hack/install-tools.sh lint $(TOOLS)
	go mod tidy -diff
	go vet -tags=peers ./...
	golangci-lint run
	regal lint policies
