.PHONY: record-release

RELEASES := test/compat/testdata

record-release: build tools ## Record this checkout as RELEASE, for the compatibility tests
	@test -n "$(RELEASE)" || { echo "usage: make record-release RELEASE=v1.2.0" >&2; exit 2; }
	@test -z "$$(git ls-files $(RELEASES)/$(RELEASE))" || { echo "$(RELEASE) is recorded already, and a record never changes" >&2; exit 2; }
	rm -rf $(RELEASES)/$(RELEASE)/input && mkdir -p $(RELEASES)/$(RELEASE) && cp -R test/compat/input $(RELEASES)/$(RELEASE)
	RECORD_RELEASE=$(RELEASE) WICKET_BINARY=$(WICKET) go test -count=1 -vet=off ./test/compat
