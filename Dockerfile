# It needs Rust, a C compiler and Debian's certificate authorities.
ARG BUILD_IMAGE=rust:1.95-bookworm
# Any other must bring its own authorities, libgcc, and a glibc as new as the build's.
ARG BASE_IMAGE=scratch

FROM $BUILD_IMAGE AS build
WORKDIR /source
COPY . .
# With AWS, the build needs 8 GiB of memory. To leave it out, name others, such as azure,gardener.
ARG FEATURES=default
RUN cargo build --release --locked --bin zoneplan --no-default-features --features "$FEATURES" \
    && deploy/stage target/release/zoneplan /staged \
    && rm -r target
ARG BASE_IMAGE
RUN [ "$BASE_IMAGE" = scratch ] || rm -r /staged/base/*

FROM $BASE_IMAGE
COPY --from=build /staged/base/ /
COPY --from=build /staged/zoneplan/ /usr/local/
USER 65532:65532
# The usual one, since AWS's credential_process looks up the shell of a base that has one.
ENV PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
EXPOSE 50051 9090
ENTRYPOINT ["zoneplan"]
