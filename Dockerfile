FROM rust:1.95-slim-bookworm AS build
WORKDIR /build
COPY Cargo.toml Cargo.lock build.rs ./
COPY docs/examples docs/examples
COPY migrations migrations
COPY templates templates
COPY src src
RUN cargo build --release --locked

FROM debian:bookworm-slim
# Only the major version that wrote a data folder can open it, so every later image must hold 15 too.
# The package's own cluster and its self-made TLS key would never be used.
RUN mkdir -p /etc/postgresql-common/createcluster.d \
    && echo 'create_main_cluster = false' >/etc/postgresql-common/createcluster.d/no-cluster.conf \
    && apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends ca-certificates postgresql-15 \
    && apt-get clean \
    && rm -rf /var/lib/apt/lists/* /etc/ssl/private/ssl-cert-snakeoil.key
# PostgreSQL needs a user with a name. A new volume takes the owner of the folder that it covers.
RUN groupadd --gid 65532 spinslip \
    && useradd --uid 65532 --gid 65532 --no-log-init --home-dir /nonexistent --shell /usr/sbin/nologin spinslip \
    && install -d -o spinslip -g spinslip -m 0700 /var/lib/spinslip /var/backups/spinslip
COPY --from=build /build/target/release/spinslip /usr/local/bin/spinslip
USER 65532:65532
ENV SPINSLIP_LISTEN=0.0.0.0:3345
# A container's disk does not last, so a private PostgreSQL on it would lose every play.
ENV SPINSLIP_REQUIRE_DATABASE_URL=true
EXPOSE 3345
ENTRYPOINT ["/usr/local/bin/spinslip"]
CMD ["serve"]
