# From the repository's root: docker build --file deploy/container/Dockerfile --tag myelin .

FROM python:3.11-slim-bookworm AS build
WORKDIR /source
RUN python -m venv /opt/myelin
COPY requirements.lock ./
RUN /opt/myelin/bin/pip install --no-cache-dir --no-deps --require-hashes --requirement requirements.lock
COPY . ./
RUN /opt/myelin/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim-bookworm
COPY --from=build /opt/myelin /opt/myelin
ENV PATH=/opt/myelin/bin:$PATH \
    MYELIN_DATA=/var/lib/myelin \
    MYELIN_CACHE=/var/cache/myelin \
    XDG_CACHE_HOME=/tmp
RUN useradd --system --uid 742 --user-group --home-dir /var/lib/myelin myelin \
    && install --directory --owner myelin --group myelin --mode 700 /var/lib/myelin \
    && install --directory --owner myelin --group myelin /var/cache/myelin
USER myelin
# PostgreSQL, Valkey, git and NATS, so that a container downloads nothing when it starts.
RUN python -P -c "from deploy.embedded import programs; programs.core_programs(); programs.nats_server()" \
    && rm -rf /var/cache/myelin/packages /var/cache/myelin/index
VOLUME /var/lib/myelin
EXPOSE 7420 7422
ENTRYPOINT ["myelin"]
CMD ["up", "--host", "0.0.0.0"]
