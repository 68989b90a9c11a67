# Each tests/*/test_*.c is one cmocka program.

TESTS ?= $(patsubst tests/%.c,%,$(sort $(wildcard tests/unit/test_*.c) \
	$(wildcard tests/scenario/test_*.c)))
TEST_PROGRAMS := $(addprefix $(BUILD)/tests/,$(TESTS))
TEST_SUPPORT := $(BUILD)/obj/support.a
# Libraries that tests put in a program's way.
MOCKS := $(patsubst tests/mock/%.c,$(BUILD)/tests/mock/lib%.so.1,$(wildcard tests/mock/*.c))
# Built with the tests, and run by hand.
BENCHMARKS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/bench/*.c))
# Golden streams and real instrument data. Tests that need them skip when they are absent.
export AOMATMUL_TEST_DATA ?= $(abspath ../shared)
LINK_TEST = $(LINK) -Wl,-rpath,'$$ORIGIN/../../lib' $(filter %.o,$^) $(filter %.a,$^) -lcmocka $(LIBS) -o $@

.PHONY: test-programs

include mk/python.mk

$(BUILD)/obj/tests/%.o tidy/tests/%: FILE_FLAGS := -Itests -Itools

$(TEST_SUPPORT): $(call objects,$(call sources,tests/support)) $(RIG)
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(TEST_SUPPORT) $(INTERNAL)
	@mkdir -p $(@D)
	@$(LINK_TEST)

# As any caller of the integrator does, these bring their own kernels and their own CUDA runtime.
ifeq ($(CUDA),yes)
INTEGRATORS := $(addprefix $(BUILD)/tests/,bench/lattice unit/test_lattice unit/test_lattice_queue \
	unit/test_lattice_samples unit/test_ranks_lattice)
$(INTEGRATORS): $(BUILD)/obj/tests/support/integrand_kernels.o
$(INTEGRATORS): private LIBS += -L$(CUDA_ROOT)/lib64 -lcudart_static -lstdc++ -lrt
endif

# Its baseline calls cuBLAS and cuSPARSE itself.
ifeq ($(CUDA),yes)
$(BUILD)/obj/tests/bench/cuda/%.o tidy/tests/bench/cuda/%: FILE_FLAGS := $(CUDA_HEADERS)
$(BUILD)/tests/bench/cg: $(call cuda_objects,tests/bench/cuda) | $(CUDA_MODULES)
$(BUILD)/tests/bench/cg: private LIBS += $(CUDA_LIBS)
else
BENCHMARKS := $(filter-out %/cg,$(BENCHMARKS))
endif

# Once these are preloaded, dlopen takes them for the libraries of those names.
$(BUILD)/tests/mock/libcard.so.1: SONAME := -Wl,-soname,libaomatmul-cuda.so
$(BUILD)/tests/mock/libdriver.so.1: SONAME := -Wl,-soname,libcuda.so.1
$(BUILD)/tests/mock/lib%.so.1: $(BUILD)/obj/tests/mock/%.o
	@mkdir -p $(@D)
	@$(LINK) -shared $(SONAME) $^ -ldl -o $@

test-programs: $(TEST_PROGRAMS) $(if $(filter scenario/%,$(TESTS)),all $(MOCKS) $(BENCHMARKS)) \
	$(CUDA_MODULES) $(MPI_MODULE)

check: test-programs test-packages
	@tests/run $(TEST_PROGRAMS)

test:
	@scripts/setup build test fuzz
	@$(MAKE) -j$(JOBS) test-programs
	@$(MAKE) -j$(JOBS) test-programs BUILD=$(BUILD)/sanitize SANITIZE=address,undefined \
		CFLAGS='-O1 -g' CUDA=no
	@$(MAKE) tsan-programs
	@$(MAKE) fuzz-check
	@$(MAKE) test-packages
	@tests/run $(TEST_PROGRAMS) $(addprefix $(BUILD)/sanitize/tests/,$(TESTS)) $(TSAN_PROGRAMS)
	@$(MAKE) test-python
	@$(MAKE) test-manual

bundle:
	@scripts/setup build test bundle
	@$(MAKE) -j$(JOBS) test-programs
	@scripts/bundle $(BUILD)
