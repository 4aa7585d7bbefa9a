# Build from the repository's root: docker build -f compose/Dockerfile .
FROM golang:1.26-bookworm AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN go build -trimpath -ldflags='-s -w' -o /pail ./cmd/pail

FROM debian:bookworm-slim
RUN useradd --uid 10001 --home-dir /data pail && install -d -o pail /data /demo
COPY --from=build /etc/ssl/certs/ca-certificates.crt /etc/ssl/certs/
COPY --from=build /pail /usr/local/bin/pail
COPY compose/serve-demo /usr/local/bin/
USER 10001
WORKDIR /data
ENV PAIL_DATA_DIR=/data/state PAIL_USERS=/data/users PAIL_LISTEN=:5433 PAIL_HTTP=:9433 PAIL_HTTPS=:9443
EXPOSE 5433 9433 9443
ENTRYPOINT ["pail"]
CMD ["--help"]
