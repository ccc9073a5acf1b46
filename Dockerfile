# docker build -t nymgate .                            the gateway, which can run its own detector
# docker build -t nymgate-sidecar --target sidecar .   the detector alone

FROM python:3.11-slim AS build
WORKDIR /build
RUN python -m venv /opt/nymgate
COPY requirements-runtime.lock ./
RUN /opt/nymgate/bin/pip install --no-cache-dir --require-hashes --no-deps -r requirements-runtime.lock
COPY . ./
RUN /opt/nymgate/bin/pip install --no-cache-dir --no-deps .

FROM python:3.11-slim AS runtime
RUN useradd --uid 10001 --user-group --no-create-home --home-dir /data --shell /usr/sbin/nologin nymgate \
    && install -d -o nymgate -g nymgate -m 0700 /data
COPY --from=build /opt/nymgate /opt/nymgate
ENV PATH=/opt/nymgate/bin:$PATH
USER 10001:10001
WORKDIR /data
ENTRYPOINT ["nymgate"]

FROM runtime AS sidecar
EXPOSE 8090
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["python", "-I", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', 8090); c.request('GET', '/healthz', headers={'authorization': 'Bearer ' + os.environ['SIDECAR_TOKEN']}); assert c.getresponse().status == 200"]
CMD ["sidecar", "--host", "0.0.0.0"]

FROM runtime AS gateway
ENV NYMGATE_DATA_DIR=/data NYMGATE_SERVER__HOST=0.0.0.0 NYMGATE_SERVER__PORT=8080
VOLUME /data
EXPOSE 8080
# Not /readyz: a gateway that is restarted while its database is away forgets the keys that it knew.
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["python", "-I", "-c", "import http.client as h, os; c = h.HTTPConnection('127.0.0.1', os.environ['NYMGATE_SERVER__PORT']); c.request('GET', '/healthz'); assert c.getresponse().status == 200"]
CMD ["serve"]
