GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := bin/golangci-lint-$(GOLANGCI_LINT_VERSION)

.PHONY: build demo test test-all test-spark lint lint-python bench dist test-dist

build:
	go build -o bin/riffle ./cmd/riffle

# CSV and SQLite through a Sorter, a sorted Aggregator, a Joiner and a Lookup.
demo: build
	rm -rf bin/demo
	cp -R mappings bin/demo
	cd bin/demo && ../riffle run --quiet load-shop.json && ../riffle run top-customers.json

DIST = riffle-$(shell go env GOOS)-$(shell go env GOARCH)

# An archive for this machine's system.
dist:
	rm -rf bin/$(DIST)
	mkdir -p bin/$(DIST)/completions
	go build -o bin/$(DIST)/ ./cmd/riffle
	cp -R README.md CHANGELOG.md CONTRIBUTING.md docs mappings bin/$(DIST)
	cd bin/$(DIST) && ./riffle schema > riffle.schema.json
	cd bin/$(DIST) && for shell in bash zsh fish powershell; do ./riffle completion $$shell > completions/riffle.$$shell || exit; done
	tar -czf bin/$(DIST).tar.gz -C bin $(DIST)

# The demo's job, outside the checkout: from the archive, and from go install in a fresh clone.
test-dist: dist
	set -e; away=$$(mktemp -d); trap 'rm -rf "$$away"' EXIT; \
	tar -xzf bin/$(DIST).tar.gz -C "$$away"; \
	git clone -q . "$$away/clone"; (cd "$$away/clone" && GOBIN="$$away/installed" go install ./cmd/riffle); \
	for program in "$$away/$(DIST)/riffle" "$$away/installed/riffle"; do \
		rm -rf "$$away/job"; cp -R "$$away/$(DIST)/mappings" "$$away/job"; \
		(cd "$$away/job" && "$$program" run -q load-shop.json top-customers.json) | cmp - testdata/examples/top-customers.txt; \
	done

test:
	go test -tags invariants ./...

# The slow tests, which measure the built binary, then everything under the race detector.
test-all:
	go test -tags slow -timeout 30m -run '^TestSlow' ./...
	go test -tags invariants -race -timeout 30m ./...

# Starts a master and two workers on loopback. Spark and a Python with PyArrow must be on PATH.
test-spark:
	go test -tags spark -timeout 30m -count 1 -run '^TestOnACluster' ./internal/engine/spark

lint: $(GOLANGCI_LINT)
	@unformatted=$$(gofmt -l .); test -z "$$unformatted" || { echo "run gofmt on: $$unformatted"; exit 1; }
	go vet -tags slow,spark,invariants ./...
	CGO_ENABLED=0 GOOS=windows go vet ./...
	CGO_ENABLED=0 GOOS=darwin GOARCH=arm64 go vet ./...
	$(GOLANGCI_LINT) run --build-tags slow,spark,invariants ./...

PYTHON_SOURCES := internal/engine/spark/driver.py internal/bench/run_polars.py

lint-python:
	ruff format --no-cache --check $(PYTHON_SOURCES)
	ruff check --no-cache $(PYTHON_SOURCES)
	mypy --strict --ignore-missing-imports --cache-dir=/dev/null $(PYTHON_SOURCES)

$(GOLANGCI_LINT):
	GOBIN=$(CURDIR)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
	mv bin/golangci-lint $@

# BENCH passes flags on, as in: make bench BENCH='-rows 1000000 -only W1,W2'
bench: build
	go run ./internal/bench -riffle bin/riffle $(BENCH)
