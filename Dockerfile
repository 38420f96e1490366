# Untested: no container engine has run this file.
FROM rust:1.95-bookworm AS build
RUN rustup target add wasm32-unknown-unknown
WORKDIR /src
COPY . .
RUN cargo build --locked --release -p stepmark

FROM debian:bookworm-slim
RUN apt-get update && apt-get install -y --no-install-recommends ca-certificates && rm -rf /var/lib/apt/lists/* \
    && useradd --system stepmark && install -d -o stepmark /data
COPY --from=build /src/target/release/stepmark /usr/local/bin/
USER stepmark
VOLUME /data
ENV STEPMARK_DB=/data/stepmark.db STEPMARK_LISTEN=0.0.0.0:3000 STEPMARK_PUBLIC_URL=http://localhost:3000
EXPOSE 3000
ENTRYPOINT ["stepmark"]
CMD ["serve"]
