LINT_VERSION := 2.15.0
PREFIX ?= /usr/local
DIST ?= dist
VERSION ?= $(shell git describe --tags --always --dirty)

# The macOS SDK declares strchrnul from 15.4 on, and PostgreSQL's parser declares it again unless told.
ifeq ($(shell uname -s),Darwin)
ifeq ($(shell xcrun --show-sdk-version | awk -F. '{ print ($$1 * 100 + $$2 >= 1504) }'),1)
export CGO_CFLAGS ?= -O2 -g -DHAVE_STRCHRNUL -mmacosx-version-min=15.4
endif
endif

# The first golangci-lint of the pinned version, if there is one.
find_linter = $(firstword $(foreach linter,bin/golangci-lint golangci-lint $(shell go env GOPATH)/bin/golangci-lint,\
	$(if $(filter $(LINT_VERSION),$(shell $(linter) version --short 2>/dev/null)),$(linter))))

.PHONY: build demo install dist test test-postgres test-integration test-clients test-iceberg test-delta test-deploy test-browser test-race fuzz stress lint bench clean

build:
	go build -o bin/pail ./cmd/pail

demo: build
	bin/pail demo

install: build
	install -d "$(DESTDIR)$(PREFIX)/bin"
	install bin/pail "$(DESTDIR)$(PREFIX)/bin/pail"

# For this machine's platform only, since the parser and zstd are C.
package = pail-$(VERSION)-$(shell go env GOOS)-$(shell go env GOARCH)
dist:
	go build -trimpath -ldflags='-s -w -X main.release=$(VERSION)' -o "$(DIST)/$(package)/pail" ./cmd/pail
	cp -R README.md docs "$(DIST)/$(package)"
	cd "$(DIST)" && tar -czf $(package).tar.gz $(package) && rm -r $(package) && shasum -a 256 *.tar.gz > SHA256SUMS

test:
	go test ./...

# Compares pail with a real PostgreSQL 16. tests/README.md lists the variables that it reads.
test-postgres:
	go test -tags postgres -count 1 -timeout 0 -v ./tests/postgres

# Runs pail against real PostgreSQL, SeaweedFS and Spark servers, which tests/integration/install installs.
test-integration:
	go test -tags integration -count 1 -timeout 20m -v ./tests/integration

# These two need what tests/deploy/install installs.
test-deploy: build
	go test -tags deploy -count 1 -v ./tests/deploy

test-browser:
	go test -tags browser -count 1 -v -run Chromium ./cmd/pail

# Runs real drivers and tools, which tests/clients/install installs.
test-clients: build
	go test -tags clients -count 1 -v ./tests/clients

# Kills a server 100 times, and has pyiceberg read what pail writes. ICEBERG_PYTHON names a Python that has it.
test-iceberg:
	go test -tags pyiceberg -count 1 -v -run 'SIGKILL|Pyiceberg' ./tests/iceberg -kills 100

# Reads random histories as deltalake writes them. DELTA_PYTHON names a Python that has it.
test-delta:
	go test -tags deltalake -count 1 -v -run Histories ./tests/delta

# The race detector does not see C, which compiles far sooner unoptimized.
test-race: export CGO_CFLAGS += -O0
test-race:
	go test -race ./wire ./executor/... ./engine/internal/... ./sources/internal/sharing
	go test -race ./tests/dashboards -run 'Random|Share|Concurrent' -queries 100
	go test -race ./tests -run 'Spill|TestCases/(bucketing|execution)/.*/spilling'

# Runs each fuzz target of the packages in FUZZ, one after another.
FUZZ ?= ./wire ./tests ./sources/...
FUZZTIME ?= 10m
fuzz:
	for package in $$(go list $(FUZZ)); do for target in $$(go test $$package -list '^Fuzz' | grep '^Fuzz'); do \
		go test $$package -run '^$$' -fuzz "^$$target\$$" -fuzztime $(FUZZTIME) -fuzzminimizetime 10x || exit; \
	done; done

# STRESS gives options, as in STRESS='-large tpch -duration 10s'. KILLS is how often a server is killed as it writes.
KILLS ?= 1000
stress: build
	go test -tags stress -count 1 -timeout 1h -v ./tests/stress $(STRESS)
	go test -count 1 -timeout 1h -v -run SIGKILL ./tests/iceberg -kills $(KILLS)

lint:
	$(if $(find_linter),,GOBIN="$(CURDIR)/bin" go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(LINT_VERSION))
	$(or $(find_linter),bin/golangci-lint) run

# BENCH picks benchmarks and gives options, as in BENCH='tpch tpcds --runs 5'. BENCH=--help lists them.
bench: build
	tests/bench/run $(BENCH)

clean:
	rm -rf bin dist
