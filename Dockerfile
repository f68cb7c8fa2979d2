# One service's image: docker build --build-arg SERVICE=ocr --tag ocr .
ARG BASE=python:3.11-slim-bookworm

FROM ${BASE} AS wheel
COPY . /source
RUN pip wheel --no-cache-dir --no-deps --wheel-dir /wheel /source

# Apart from our own code, so that a release with the same dependencies shares their layer.
FROM ${BASE} AS dependencies
ARG SERVICE
RUN test -n "$SERVICE" || { echo "Name the service, as in --build-arg SERVICE=ocr" >&2; exit 1; }
COPY requirements/services/${SERVICE}.txt /requirements.txt
RUN python -m venv --without-pip /opt/awbflow \
    && pip --python /opt/awbflow/bin/python install --no-cache-dir --no-deps --requirement /requirements.txt

# Empty, unless --build-context manifest=FOLDER gives one with a signed manifest.json. No private key comes in here.
FROM scratch AS manifest

FROM ${BASE}
ARG SERVICE
# The base image has no bytecode for the standard library, and a read-only root could never keep any.
# Render's fonts have the widths of Calibri, Cambria, Arial, Times and Courier, and the letters of other scripts.
RUN case "$SERVICE" in \
        ocr) programs="tesseract-ocr tesseract-ocr-eng" ;; \
        render) programs="libreoffice-writer libreoffice-calc libreoffice-impress \
            fonts-crosextra-carlito fonts-crosextra-caladea fonts-liberation2 fonts-dejavu-core fonts-noto-cjk \
            fonts-noto-core" ;; \
    esac \
    && apt-get update \
    && apt-get install --yes --no-install-recommends tini $programs \
    && rm -rf /var/lib/apt/lists/* \
    && python -m compileall -q -x '/(site-packages|tests?)/' "$(python -c 'import sysconfig; print(sysconfig.get_path("stdlib"))')" \
    && useradd --uid 10001 --user-group --no-create-home --home-dir /nonexistent --shell /usr/sbin/nologin awbflow \
    && install --directory --owner awbflow --group awbflow /shares
COPY --from=dependencies /opt/awbflow /opt/awbflow
RUN --mount=from=wheel,source=/wheel,target=/wheel \
    pip --python /opt/awbflow/bin/python install --no-cache-dir --no-deps --no-index /wheel/*.whl
COPY --from=manifest / /opt/awbflow/share/awbflow/
RUN /opt/awbflow/bin/awbflow manifest verify --service "$SERVICE"

LABEL org.opencontainers.image.title="awbflow ${SERVICE}"
ENV PATH=/opt/awbflow/bin:$PATH PYTHONUNBUFFERED=1 AWBFLOW_HOST=0.0.0.0
USER 10001:10001
EXPOSE 8080
# As process 1, Python would ignore a SIGTERM that came before its handler, and wait out the whole grace period.
ENTRYPOINT ["tini", "--", "awbflow"]
CMD ["--help"]
