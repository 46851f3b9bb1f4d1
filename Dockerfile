FROM golang:1.26-trixie AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG VERSION
RUN go build -trimpath -ldflags="-s -w -X main.version=${VERSION}" -o /fencepost ./cmd/fencepost

# Sandboxes use this image's toolchains: Go's own, and Debian's for the other stacks.
FROM debian:trixie
# Debian drops a version from its mirrors when it issues a fix, so none is pinned.
# hadolint ignore=DL3008
RUN apt-get update \
	&& DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
		bubblewrap ca-certificates curl git tini \
		g++ make pkgconf \
		python3 python3-dev python3-pip python3-venv \
		nodejs npm \
		cargo rustc \
		default-jdk-headless maven \
	&& rm -rf /var/lib/apt/lists/* \
	&& useradd --uid 10001 --no-log-init --home-dir /var/lib/fencepost fencepost \
	&& install -d -m 0700 -o fencepost -g fencepost /var/lib/fencepost \
	&& install -m 0600 -o fencepost -g fencepost /dev/null /var/lib/fencepost/config.yaml
COPY --from=build /usr/local/go /usr/local/go
COPY --from=build /fencepost /usr/local/bin/fencepost

USER 10001
ENV PATH=/usr/local/go/bin:$PATH FENCEPOST_HOME=/var/lib/fencepost FENCEPOST_CONFIG=/var/lib/fencepost/config.yaml FENCEPOST_LISTEN=:8420
WORKDIR /var/lib/fencepost
VOLUME /var/lib/fencepost
EXPOSE 8420
HEALTHCHECK --start-period=30s CMD ["curl", "--fail", "--silent", "--show-error", "--noproxy", "*", "http://127.0.0.1:8420/readyz"]
ENTRYPOINT ["tini", "--", "fencepost"]
CMD ["serve"]
