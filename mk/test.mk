export PATH := $(TOOLS)/bin:$(PATH)

.PHONY: tools test test-short test-race lint

# The control plane and helm, for the targets that need a cluster.
tools:
	@hack/install-tools.sh cluster $(TOOLS)

# A package with a control plane spends much of its time waiting, so one more runs than there are cores.
PACKAGES_AT_ONCE ?= $(shell expr $$(getconf _NPROCESSORS_ONLN) + 1)

test: build ## Run all tests, against a real control plane that it installs
	@hack/install-tools.sh test $(TOOLS)
	WICKET_BINARY=$(WICKET) go test -p $(PACKAGES_AT_ONCE) -count=1 -vet=off -timeout=30m ./...

test-short: build ## Run the tests that need no control plane
	@hack/install-tools.sh short $(TOOLS)
	WICKET_BINARY=$(WICKET) go test -short -vet=off ./engine/... ./features/... ./internal/... ./policies/... ./server/... ./test

# The packages whose goroutines share memory.
CONCURRENT := ./engine ./engine/driver $(addprefix ./engine/internal/,cel provider rego/... schedule) ./internal/kube/... ./server/...

test-race: ## Run the concurrent packages under the race detector (needs a C compiler)
	@hack/install-tools.sh test $(TOOLS)
	CGO_ENABLED=1 go test -race -count=1 -short -vet=off -timeout=20m $(CONCURRENT)

# golangci-lint caches findings by content, with the paths of the checkout that it saw first. From a
# cache shared with another checkout it would look for their nolint comments there.
lint: export GOLANGCI_LINT_CACHE := $(TOOLS)/golangci-lint-cache
lint: ## Run go vet, golangci-lint and regal
	@hack/install-tools.sh lint $(TOOLS)
	go mod tidy -diff
	go vet -tags=peers ./...
	golangci-lint run
	regal lint policies
