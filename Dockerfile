FROM python:3.11-slim-bookworm

ENV PYTHONUNBUFFERED=1 PIP_NO_CACHE_DIR=1 PIP_DISABLE_PIP_VERSION_CHECK=1 \
    HF_HOME=/models FRONTDESK_DATA=/data PORT=8000

RUN useradd --create-home --uid 1000 frontdesk \
    && install -d -o frontdesk -g frontdesk /data /models

# The CPU build comes first, or pip would fetch a CUDA build of several GB.
RUN pip install --no-deps --index-url https://download.pytorch.org/whl/cpu torch==2.13.0

COPY . /source
RUN pip install -c /source/constraints.txt '/source[voice,ocr]'

USER frontdesk
WORKDIR /data
RUN python -c 'from knowledge.models.embedding import download_models; download_models()'

VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=10s --start-period=120s \
    CMD ["python", "-c", "import os, urllib.request as web; web.urlopen(f'http://127.0.0.1:{os.environ[\"PORT\"]}/readyz', timeout=8)"]
CMD ["frontdesk", "serve", "--host", "0.0.0.0"]
