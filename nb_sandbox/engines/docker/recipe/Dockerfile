# nb-sandbox builds this twice at most: with STEP=default on `base_image`, and with
# STEP=packages on whichever image `packages` are added to.
ARG BASE=python:3.12-slim
FROM ${BASE}
ARG STEP=default
USER root
COPY . /nb-sandbox-build/
RUN ["sh", "/nb-sandbox-build/install.sh"]
