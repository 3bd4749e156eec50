# Build from the repository's root: docker build -f docker/Dockerfile -t driftmap .
FROM python:3.11-slim AS build
WORKDIR /src
COPY docker/requirements.lock ./
RUN python -m venv /opt/driftmap
RUN /opt/driftmap/bin/pip install --quiet --require-hashes --no-deps -r requirements.lock
COPY pyproject.toml README.md LICENSE ./
COPY auditor auditor
COPY cli cli
COPY core core
COPY dashboard dashboard
COPY policies policies
COPY proxy proxy
RUN /opt/driftmap/bin/pip install --quiet --no-deps .

FROM python:3.11-slim
RUN useradd --uid 10001 --create-home --home-dir /var/lib/driftmap driftmap
COPY --from=build /opt/driftmap /opt/driftmap
ENV PATH=/opt/driftmap/bin:$PATH
ENV DRIFTMAP_CONFIG=/etc/driftmap/driftmap.yaml
ENV HEALTH_URL=http://127.0.0.1:8080/healthz
USER 10001
WORKDIR /var/lib/driftmap
EXPOSE 8080
HEALTHCHECK --interval=15s --timeout=5s --start-period=60s \
  CMD ["python", "-c", "import os, urllib.request as r; r.build_opener(r.ProxyHandler({})).open(os.environ['HEALTH_URL'], timeout=4)"]
ENTRYPOINT ["driftmap"]
CMD ["serve", "--listen", "0.0.0.0:8080"]
