# Builds are static. Tools that the tests need are installed under .tools.
export CGO_ENABLED := 0
TOOLS := $(CURDIR)/.tools
WICKET := $(CURDIR)/bin/wicket

.DEFAULT_GOAL := help
.PHONY: help build clean

help: ## List the targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sort | awk -F':.*## ' '{printf "%-14s %s\n", $$1, $$2}'

build: ## Build bin/wicket
	go build -o $(WICKET) ./cmd/wicket

clean: ## Remove what the other targets made
	rm -rf bin dist $(TOOLS)

include $(wildcard mk/*.mk)
