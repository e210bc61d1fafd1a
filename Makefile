GO ?= go
BIN = bin
# The tag leaves out urfave/cli's man page writer, and the Markdown library behind it.
TAGS = urfave_cli_no_docs
BUILD = CGO_ENABLED=0 $(GO) build -tags $(TAGS) -ldflags '-s -w'
# The race detector needs a C compiler.
RACE ?= $(shell command -v "$$($(GO) env CC)" >/dev/null 2>&1 && echo -race)

# Property tests are repeatable; `make test SEED=0` draws a new seed.
SEED ?= 1

# What `make dist` builds, and where.
VERSION = $(shell sed -n 's/^var number = "\(.*\)"/\1/p' internal/version/version.go)
TARGETS = linux-amd64 linux-arm64 freebsd-amd64 windows-amd64
FORMATS = deb rpm
DIST = dist

.PHONY: fuzz dist bench chaos build minion demo test test-hosts test-cluster test-wine generate clean

build: minion
	$(BUILD) -o $(BIN)/natron ./cmd/natron
	$(BUILD) -o $(BIN)/natron-exec ./cmd/natron-exec
	ln -sf ../natron-exec $(BIN)/compat/salt
	for name in salt-key salt-run salt-master; do ln -sf ../natron $(BIN)/compat/$$name; done

minion:
	$(BUILD) -o $(BIN)/natron-minion ./cmd/natron-minion
	mkdir -p $(BIN)/compat
	for name in salt-call salt-minion; do ln -sf ../natron-minion $(BIN)/compat/$$name; done

dist:
	@GO='$(GO)' TAGS='$(TAGS)' VERSION='$(VERSION)' TARGETS='$(TARGETS)' FORMATS='$(FORMATS)' DIST='$(DIST)' packaging/dist.sh

demo: build
	$(BIN)/natron demo

test:
	AWS_EC2_METADATA_DISABLED=true RAPID_SEED=$(SEED) CGO_ENABLED=$(if $(RACE),1,0) $(GO) test $(RACE) ./...

# Needs root, debootstrap and systemd-nspawn.
test-hosts:
	CGO_ENABLED=0 $(GO) test -tags hosts -timeout 20m ./test/hosts/... ./test/packages

# Needs root, Wine and mingw.
test-wine:
	$(GO) mod download
	AWS_EC2_METADATA_DISABLED=true RAPID_SEED=$(SEED) test/windows/wine/go test $$(test/windows/packages)
	AWS_EC2_METADATA_DISABLED=true CGO_ENABLED=0 $(GO) test -count=1 -tags wine -exec $(CURDIR)/test/windows/wine/host -run UnderWine ./test/fleet

# Needs root, ip and nsenter.
test-cluster:
	AWS_EC2_METADATA_DISABLED=true CGO_ENABLED=0 $(GO) test -tags hosts -count=1 -parallel 5 -v ./test/cluster

chaos:
	NATRON_CHAOS_MINIONS=200 NATRON_CHAOS_FAULTS=100 $(GO) test -count=1 -timeout 30m -v -run WhateverDies ./test/fleet

# Linux only. SALT is the folder of Salt's commands, SUITES a list such as fleet,scale; BENCHFLAGS=-h lists the rest.
bench: build
	$(BUILD) -o $(BIN)/bench ./bench
	$(BIN)/bench -bin '$(BIN)' -salt '$(SALT)' -suites '$(SUITES)' $(BENCHFLAGS)

# Go fuzzes one target at a time. An input that fails is saved in the package's testdata/fuzz, where it stays as a test.
FUZZTIME ?= 10m
fuzz:
	set -e; for file in $$(grep -rl --include='*_test.go' '^func Fuzz' .); do \
		for target in $$(sed -n 's/^func \(Fuzz[A-Za-z0-9]*\).*/\1/p' $$file); do \
			$(GO) test -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) $$(dirname $$file); \
		done; \
	done

generate:
	$(GO) generate ./...

clean:
	rm -rf $(BIN) dist
