FROM --platform=$BUILDPLATFORM golang:1.27.5-alpine3.24 AS build
WORKDIR /src
COPY . .
ARG TARGETARCH
RUN --mount=type=cache,target=/go/pkg/mod --mount=type=cache,target=/root/.cache/go-build \
    CGO_ENABLED=0 GOARCH=$TARGETARCH go build -trimpath -ldflags='-s -w' -o /sluice .

# Alpine brings root certificates, and wget for health checks.
FROM alpine:3.24.1
RUN adduser -D -u 10001 sluice && install -d -o sluice -g sluice -m 0700 /data /state
COPY --from=build /sluice /usr/local/bin/sluice
USER 10001
ENV SLUICE_HOME=/state
WORKDIR /data
EXPOSE 8080
ENTRYPOINT ["sluice"]
CMD ["serve", "--listen", "0.0.0.0:8080", "--dir", "/data"]
