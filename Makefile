LINTER := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
TOOLS := $(wildcard scripts/tools/*)

# The tests' build leaves out debugging data, and the race detector in generated code: SQLite and the providers' SDKs.
QUICK_BUILD := -gcflags=all=-dwarf=false '-gcflags=modernc.org/...=-dwarf=false -race=false' \
	$(foreach sdk,openai anthropics,'-gcflags=github.com/$(sdk)/...=-dwarf=false -race=false -N -l') \
	'-toolexec=env GOGC=400'

.PHONY: basics build demo tools test lint bench endurance fuzz

basics:
	@scripts/need git gcc:gcc,libc6-dev bwrap:bubblewrap

build: basics
	go build -o bin/fencepost ./cmd/fencepost

# HOLDER=NAME uses one of your holders, and its real model.
demo: build
	bin/fencepost demo $(if $(HOLDER),--holder $(HOLDER))

tools: basics
	@scripts/github-openapi
	@for tool in $(TOOLS); do $$tool || exit; done

# Many tests wait on leases and limits, so twice as many packages run as there are cores. `make lint` runs vet.
test: tools
	CGO_CFLAGS=-O1 QUICK_BUILD="$(QUICK_BUILD)" go test -race -vet=off $(QUICK_BUILD) -p=$$((2 * $$(nproc))) -count=1 -timeout=30m ./...

# ROWS=check,webhooks picks rows by the beginnings of their names, and ROWS=all adds the long ones. Also SEED=N and RUNS=N.
bench: build
	@scripts/need npm socat rg:ripgrep
	@scripts/tools/python
	@scripts/bench-peers
	@go run ./internal/bench -rows='$(ROWS)' -seed=$(or $(SEED),1) -runs=$(or $(RUNS),3)

# The tests of internal/endurance at full size. SEED=N picks other kills and failures.
endurance: basics
	@scripts/tools/services
	go test ./internal/endurance -v -count=1 -parallel=1 -timeout=3h -seed=$(or $(SEED),1) -kills=200 -shared-jobs=200 -jobs-in-a-row=1000

# TIME=10m gives each target that long.
fuzz:
	scripts/fuzz $(TIME)

lint:
	@scripts/need shellcheck
	@unformatted=$$(gofmt -l $$(git ls-files '*.go')); test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	go run $(LINTER) run ./...
	shellcheck fence/stack/golang/reuse-links.sh .ci/run scripts/need scripts/bench-peers scripts/fuzz scripts/github-openapi $(TOOLS)
	@for tool in $(TOOLS); do $$tool lint || exit; done
