# The GPU engines, as a module that is loaded with dlopen. Built only where there is a toolkit.

NVCC ?= $(shell command -v nvcc || ls /usr/local/cuda/bin/nvcc 2>/dev/null)
CUDA ?= $(if $(NVCC),yes,no)

ifeq ($(CUDA),yes)
CUDA_ROOT := $(abspath $(dir $(realpath $(NVCC)))..)
CUDA_MODULE := $(BUILD)/lib/libaomatmul-cuda.so

# Turing to Blackwell, as far as this toolkit knows them, and PTX of the oldest for any other.
CUDA_ARCHS ?= $(filter 75 80 86 87 89 90 100 103 110 120 121, \
	$(patsubst sm_%,%,$(shell $(NVCC) --list-gpu-code)))
GENCODE := $(foreach a,$(CUDA_ARCHS),-gencode arch=compute_$(a),code=sm_$(a)) \
	-gencode arch=compute_$(firstword $(CUDA_ARCHS)),code=compute_$(firstword $(CUDA_ARCHS))

# Debian's toolkit keeps its headers in /usr/include, which must not be named again.
$(BUILD)/obj/src/engine/cuda/%.o tidy/src/engine/cuda/%: \
	FILE_FLAGS := $(addprefix -isystem ,$(filter-out /usr/include,$(CUDA_ROOT)/include))

$(BUILD)/obj/%.o: %.cu Makefile mk/cuda.mk
	@mkdir -p $(@D)
	@echo "  NVCC $<"
	@$(NVCC) -O3 -std=c++17 -lineinfo --threads 0 $(GENCODE) -Iinclude -Isrc \
		$(if $(WERROR),-Werror all-warnings) -Xcompiler -fPIC,-fvisibility=hidden,-Wall,-Wextra \
		-MMD -MP -c $< -o $@

$(CUDA_MODULE): $(call objects,$(wildcard src/engine/cuda/*.c src/engine/cuda/*.cu)) $(INTERNAL)
	@mkdir -p $(@D)
	@echo "  LINK $@"
	@$(LINK) -shared -Wl,--exclude-libs,ALL,-rpath,$(CUDA_ROOT)/lib64:/usr/local/cuda/lib64 $^ \
		-L$(CUDA_ROOT)/lib64 -lcublas -lcudart_static -lstdc++ -lrt -ldl -o $@

all: $(CUDA_MODULE)
endif
