# From the repository's root:  docker build -f deploy/kubernetes/Dockerfile -t mangekyo:0.1.0 .
FROM python:3.15-slim-trixie AS build
RUN apt-get update && apt-get install -y --no-install-recommends g++
COPY CMakeLists.txt NOTICE README.md pyproject.toml /source/
COPY cmake /source/cmake
COPY cpp /source/cpp
COPY python /source/python
COPY shaders /source/shaders
RUN python -m venv /opt/mangekyo && /opt/mangekyo/bin/pip install --no-cache-dir "/source[cuda]"

FROM python:3.15-slim-trixie
# NVIDIA's container runtime brings its own drivers, which need these loaders and X libraries.
# Mesa holds AMD's and Intel's.
RUN apt-get update && apt-get install -y --no-install-recommends \
      glslang-tools libegl1 libvulkan1 libxext6 mesa-vulkan-drivers \
    && rm -rf /var/lib/apt/lists/*
COPY --from=build /opt/mangekyo /opt/mangekyo
ENV PATH=/opt/mangekyo/bin:$PATH \
    HOME=/tmp \
    NVIDIA_DRIVER_CAPABILITIES=compute,graphics,utility
USER 10001
ENTRYPOINT ["mangekyo"]
CMD ["check"]
