LINTER := github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0
ACTIONLINT := github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
GOVULNCHECK := golang.org/x/vuln/cmd/govulncheck@v1.10.0
TOOLS := $(wildcard scripts/tools/*)

# Optimising the providers' generated SDKs would be a third of the tests' build, and checking SQLite's pointers a tenth of their run.
# Give no package -race=false: the linker may take its copy of sync.Map's generic code for all, and races are then reported falsely.
QUICK_BUILD := -gcflags=all=-dwarf=false '-gcflags=modernc.org/...=-dwarf=false -d=checkptr=0' \
	$(foreach sdk,openai anthropics,'-gcflags=github.com/$(sdk)/...=-dwarf=false -N -l') \
	'-toolexec=env GOGC=400'

.PHONY: build demo basics tools test bench endurance fuzz lint audit cross-compilers packages

build: basics
	go build -o bin/fencepost ./cmd/fencepost

# HOLDER=NAME uses one of your holders, and its real model.
demo: build
	bin/fencepost demo $(if $(HOLDER),--holder $(HOLDER))

basics:
	@scripts/need git gcc:gcc,libc6-dev bwrap:bubblewrap

tools: basics
	@scripts/github-openapi
	@for tool in $(TOOLS); do $$tool || exit; done

# Many tests wait on leases and limits, so twice as many packages run as there are cores. `make lint` runs vet.
test: export CGO_CFLAGS := -O1
test: export QUICK_BUILD := $(QUICK_BUILD)
test: tools
	go test -race -vet=off $(QUICK_BUILD) -p=$$((2 * $$(nproc))) -count=1 -timeout=30m ./...

# ROWS=check,webhooks picks rows by the beginnings of their names, and ROWS=all adds the long ones. Also SEED=N and RUNS=N.
# REAL=FILE lists the commits for ROWS=real.
bench: build
	@scripts/need npm socat rg:ripgrep
	@scripts/tools/python
	@scripts/bench-peers
	@go run ./internal/bench -rows='$(ROWS)' -real='$(REAL)' -seed=$(or $(SEED),1) -runs=$(or $(RUNS),3)

# The tests of internal/endurance at full size. SEED=N picks other kills and failures; KILLS, SHARED and IN_A_ROW set the sizes.
endurance: basics
	@scripts/tools/services
	go test ./internal/endurance -v -count=1 -parallel=1 -timeout=3h -seed=$(or $(SEED),1) \
		-kills=$(or $(KILLS),200) -shared-jobs=$(or $(SHARED),200) -jobs-in-a-row=$(or $(IN_A_ROW),1000)

# TIME=10m gives each target that long.
fuzz:
	scripts/fuzz $(TIME)

lint:
	@scripts/need shellcheck
	@unformatted=$$(gofmt -l $$(git ls-files '*.go')); test -z "$$unformatted" || { echo "gofmt would change: $$unformatted"; exit 1; }
	go run $(LINTER) run ./...
	shellcheck fence/stack/golang/reuse-links.sh $$(git grep -lE '^#!/(usr/)?bin/' -- .ci packaging scripts)
	go run $(ACTIONLINT)
	@for tool in $(TOOLS); do $$tool lint || exit; done

# Needs the Go vulnerability database, so it is no part of `make lint`.
audit:
	go run $(GOVULNCHECK) ./...

cross-compilers:
	@scripts/need x86_64-linux-gnu-gcc:crossbuild-essential-amd64 aarch64-linux-gnu-gcc:crossbuild-essential-arm64

# The release's archives and packages, in dist/. Needs GoReleaser 2.
packages: cross-compilers
	goreleaser release --snapshot --clean
