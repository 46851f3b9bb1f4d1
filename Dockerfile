FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -trimpath -o /fencepost ./cmd/fencepost

# Sandboxes use this image's toolchains, so it keeps Go and the C compiler.
# Add those of your other stacks in an image built on this one.
FROM golang:1.26-bookworm
# hadolint ignore=DL3008
RUN apt-get update \
	&& apt-get install -y --no-install-recommends bubblewrap \
	&& rm -rf /var/lib/apt/lists/* \
	&& useradd --uid 10001 --create-home --home-dir /var/lib/fencepost fencepost
COPY --from=build /fencepost /usr/local/bin/fencepost
USER 10001
ENV FENCEPOST_HOME=/var/lib/fencepost FENCEPOST_LISTEN=0.0.0.0:8420
WORKDIR /var/lib/fencepost
VOLUME /var/lib/fencepost
EXPOSE 8420
ENTRYPOINT ["fencepost"]
CMD ["serve"]
