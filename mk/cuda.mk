# The GPU code, as modules that are loaded with dlopen. Built only where there is a toolkit. Offline
# work has a module of its own, so that the daemon never loads cuSOLVER.

NVCC ?= $(shell command -v nvcc || ls /usr/local/cuda/bin/nvcc 2>/dev/null)
CUDA ?= $(if $(NVCC),yes,no)

ifeq ($(CUDA),yes)
CUDA_ROOT := $(abspath $(dir $(realpath $(NVCC)))..)
CUDA_MODULES := $(BUILD)/lib/libaomatmul-cuda.so $(BUILD)/lib/libaomatmul-recon-cuda.so

# Turing to Blackwell, as far as this toolkit knows them, and PTX of the oldest for any other.
CUDA_ARCHS ?= $(filter 75 80 86 87 89 90 100 103 110 120 121, \
	$(patsubst sm_%,%,$(shell $(NVCC) --list-gpu-code)))
GENCODE := $(foreach a,$(CUDA_ARCHS),-gencode arch=compute_$(a),code=sm_$(a)) \
	-gencode arch=compute_$(firstword $(CUDA_ARCHS)),code=compute_$(firstword $(CUDA_ARCHS))

# Debian's toolkit keeps its headers in /usr/include, which must not be named again.
CUDA_HEADERS := $(addprefix -isystem ,$(filter-out /usr/include,$(CUDA_ROOT)/include))
$(foreach d,engine recon fringe,$(BUILD)/obj/src/$(d)/cuda/%.o tidy/src/$(d)/cuda/%): \
	FILE_FLAGS := $(CUDA_HEADERS)

$(BUILD)/obj/%.o: %.cu Makefile mk/cuda.mk
	@mkdir -p $(@D)
	@echo "  NVCC $<"
	@$(NVCC) -O3 -std=c++17 -lineinfo --threads 0 $(GENCODE) -Iinclude -Isrc \
		$(if $(WERROR),-Werror all-warnings) -Xcompiler -fPIC,-fvisibility=hidden,-Wall,-Wextra \
		-MMD -MP -c $< -o $@

cuda_objects = $(call objects,$(wildcard $(1)/*.c $(1)/*.cu))
# Where the modules look for cuBLAS and cuSOLVER. Empty leaves that to the loader, as a package must.
CUDA_RPATH ?= $(CUDA_ROOT)/lib64:/usr/local/cuda/lib64
CUDA_LIBS := $(CUDA_RPATH:%=-Wl,-rpath,%) -L$(CUDA_ROOT)/lib64 -lcublas \
	-lcusolver -lcusparse -lcudart_static -lstdc++ -lrt -ldl -lm
LINK_CUDA = $(LINK) -shared -Wl,--exclude-libs,ALL $(filter %.o,$^) $(INTERNAL) $(CUDA_LIBS) -o $@

$(BUILD)/lib/libaomatmul-cuda.so: $(call cuda_objects,src/engine/cuda)
$(BUILD)/lib/libaomatmul-recon-cuda.so: $(call cuda_objects,src/recon/cuda) \
	$(call cuda_objects,src/fringe/cuda)
$(CUDA_MODULES): $(INTERNAL)
	@mkdir -p $(@D)
	@echo "  LINK $@"
	@$(LINK_CUDA)

all: $(CUDA_MODULES)
endif
