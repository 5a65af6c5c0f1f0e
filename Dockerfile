# docker build --platform linux/amd64 -t lcr-tf .
# SPAMS has no wheel for Linux on Arm. CUDA comes from wheels, so the host needs only a driver.
FROM python:3.14-slim-trixie

# rasterio's wheel links to the system's expat. Debian keeps no old versions to pin.
# hadolint ignore=DL3008
RUN apt-get update \
    && apt-get install --yes --no-install-recommends libexpat1 tini \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /app

# The CUDA wheels are most of the image. In a layer of their own, they outlast a change of source.
# TensorFlow's own search path leaves some of them out, so the loader is told of all.
COPY constraints.txt docker/cuda.txt ./
RUN pip install --no-cache-dir --constraint constraints.txt --requirement cuda.txt \
    && ls -d /usr/local/lib/python3.14/site-packages/nvidia/*/lib > /etc/ld.so.conf.d/cuda.conf \
    && ldconfig

COPY . .
# hadolint ignore=DL3013
RUN pip install --no-cache-dir --constraint constraints.txt ".[cluster,notebooks]" \
    && rm -rf build cuda.txt lcr_tf lcr_tf.egg-info \
    && chmod -R a+rX . \
    && useradd --uid 1000 --no-create-home lcr \
    && install --directory --mode 1777 /out /cache \
    && ln --symbolic /out out

ENV HOME=/cache/home USER=lcr LCR_TF_CACHE=/cache/lcr-tf HF_HOME=/cache/huggingface \
    PYTHONUNBUFFERED=1 NVIDIA_DRIVER_CAPABILITIES=compute,utility
VOLUME /cache

# There is no USER line, because no fixed user can write every host's folder. The entry point
# gives up root before it runs anything, and becomes the owner of /out.
ENTRYPOINT ["tini", "--", "sh", "/app/docker/entrypoint.sh"]
CMD ["reproduce", "--out", "/out"]
