VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64

.PHONY: dist

dist: tools ## Build the release archives, the chart and their checksums into dist/
	hack/dist.sh $(VERSION) $(PLATFORMS)
