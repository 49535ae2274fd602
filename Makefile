VERSION   ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
PLATFORMS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
TREE      ?= example
SAMPLES   ?= 2000
SEED      ?= 1
BENCH     ?= .
CHECKS    ?= .
TESTFLAGS ?=

BUILDFLAGS = -trimpath -ldflags '-s -w -X tf-fixkeys/cmd.Version=$(VERSION)'

.PHONY: build test golden differential missing-moves checks broken fuzz lint bench install dist

build:
	CGO_ENABLED=0 go build $(BUILDFLAGS) -o tf-fixkeys ./cmd/tf-fixkeys

test:
	go test $(TESTFLAGS) ./...

# Rewrites what the cases expect. Read the result with git diff.
golden:
	go test ./golden -count=1 -run '^TestGolden$$' -update

differential:
	go test ./golden -count=1 -timeout 0 -v -run '^TestDifferential$$' -samples $(SAMPLES) -seed $(SEED)

missing-moves:
	go test ./golden -count=1 -timeout 0 -v -run '^TestMissingMoves$$' -samples $(SAMPLES) -seed $(SEED)

# Switches off each safety check whose file or function matches CHECKS, and expects a test to fail.
checks:
	cd internal/checktest && go test $(TESTFLAGS) -timeout 0 -run '^TestChecks$$' -checks '$(CHECKS)'

# Breaks the rewriters in a dozen ways, and expects the offline plan to stop each.
broken:
	cd internal/checktest && go test -count=1 -v -run '^TestBrokenRewriters$$' -broken

fuzz:
	go test ./golden -run '^$$' -fuzz FuzzRewrite -fuzztime 1m -fuzzminimizetime 10x

lint:
	go vet ./...
	golangci-lint run ./...

bench: build
	go test ./golden -timeout 0 -run '^$$' -bench '$(BENCH)' -benchtime 3x -binary "$(CURDIR)/tf-fixkeys" -tree "$$(cd "$(TREE)" && pwd)"

install:
	CGO_ENABLED=0 go install $(BUILDFLAGS) ./cmd/tf-fixkeys

dist:
	rm -rf dist
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%/*} arch=$${platform#*/}; name=tf-fixkeys_$(VERSION)_$${os}_$$arch; \
		CGO_ENABLED=0 GOOS=$$os GOARCH=$$arch go build $(BUILDFLAGS) -o dist/$$name/ ./cmd/tf-fixkeys; \
		cp -R README.md CHANGELOG.md docs example dist/$$name; \
		find dist/$$name -name '*.go' -delete; \
		if [ $$os = windows ]; then (cd dist && zip -qr $$name.zip $$name); \
		else tar -C dist -czf dist/$$name.tar.gz $$name; fi; \
		rm -r dist/$$name; \
	done
	cd dist && shasum -a 256 tf-fixkeys_* > SHA256SUMS
