# Other languages appear here only as test data, and as programs that the Go tests run.
stacks: [go]

# These decide what CI checks.
fenced: [.ci, .golangci.yml, .goreleaser.yaml, Makefile, scripts]
