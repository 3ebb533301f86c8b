# `make image` writes the same image with no Docker.
FROM --platform=$BUILDPLATFORM golang:1.26 AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
ARG TARGETARCH VERSION
RUN make build-keelson-linux-$TARGETARCH VERSION=$VERSION && mv bin/keelson-linux-$TARGETARCH/keelson /keelson

FROM scratch
COPY --from=build /keelson /usr/bin/keelson
ENV PATH=/usr/bin
USER 65532:65532
ENTRYPOINT ["keelson"]
