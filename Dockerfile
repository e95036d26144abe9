FROM rust:1.95-slim-bookworm AS build
WORKDIR /build
COPY Cargo.toml Cargo.lock build.rs ./
COPY docs/examples docs/examples
COPY migrations migrations
COPY templates templates
COPY src src
RUN cargo build --release --locked

FROM gcr.io/distroless/cc-debian12
COPY --from=build /build/target/release/spinslip /usr/local/bin/spinslip
USER 65532:65532
ENV SPINSLIP_LISTEN=0.0.0.0:3345
# A container's disk does not last, so a private PostgreSQL on it would lose every play.
ENV SPINSLIP_REQUIRE_DATABASE_URL=true
EXPOSE 3345
ENTRYPOINT ["/usr/local/bin/spinslip"]
CMD ["serve"]
