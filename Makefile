LINTER := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
TOOLS := $(wildcard scripts/tools/*)

.PHONY: build demo test lint

build:
	@scripts/need git gcc bwrap:bubblewrap
	go build -o bin/fencepost ./cmd/fencepost

# HOLDER=NAME uses one of your holders, and its real model.
demo: build
	bin/fencepost demo $(if $(HOLDER),--holder $(HOLDER))

test:
	@scripts/need git gcc bwrap:bubblewrap npm
	@scripts/github-openapi
	@for tool in $(TOOLS); do $$tool || exit; done
	go test -race -count=1 -timeout=30m ./...

lint:
	@scripts/need shellcheck
	@unformatted=$$(gofmt -l $$(git ls-files '*.go')); test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	go run $(LINTER) run ./...
	shellcheck .ci/run scripts/need scripts/github-openapi $(TOOLS)
	@for tool in $(TOOLS); do $$tool lint || exit; done
