# The default image, which nb-sandbox builds on `base_image`.
ARG BASE=python:3.12-slim
FROM ${BASE}
USER root
COPY . /nb-sandbox-build/
RUN ["sh", "/nb-sandbox-build/install.sh"]
