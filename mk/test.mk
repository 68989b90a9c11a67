# Each tests/*/test_*.c is one cmocka program.

TESTS ?= $(patsubst tests/%.c,%,$(sort $(wildcard tests/unit/test_*.c) \
	$(wildcard tests/scenario/test_*.c)))
TEST_PROGRAMS := $(addprefix $(BUILD)/tests/,$(TESTS))
TEST_SUPPORT := $(BUILD)/obj/support.a
# Libraries that tests put in a program's way.
MOCKS := $(patsubst tests/mock/%.c,$(BUILD)/tests/mock/lib%.so.1,$(wildcard tests/mock/*.c))
# Golden streams and real instrument data. Tests that need them skip when they are absent.
export AOMATMUL_TEST_DATA ?= $(abspath ../shared)

.PHONY: test-programs

$(BUILD)/obj/tests/%.o tidy/tests/%: FILE_FLAGS := -Itests -Itools

$(TEST_SUPPORT): $(call objects,$(call sources,tests/support)) $(RIG)
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/tests/%: $(BUILD)/obj/tests/%.o $(TEST_SUPPORT) $(INTERNAL)
	@mkdir -p $(@D)
	@$(LINK) -Wl,-rpath,'$$ORIGIN/../../lib' $^ -lcmocka $(LIBS) -o $@

$(BUILD)/tests/mock/lib%.so.1: $(BUILD)/obj/tests/mock/%.o
	@mkdir -p $(@D)
	@$(LINK) -shared $^ -ldl -o $@

test-programs: $(TEST_PROGRAMS) $(if $(filter scenario/%,$(TESTS)),all $(MOCKS)) $(CUDA_MODULE)

check: test-programs
	@tests/run $(TEST_PROGRAMS)

test:
	@scripts/setup build test
	@$(MAKE) -j$(JOBS) test-programs
	@$(MAKE) -j$(JOBS) test-programs BUILD=$(BUILD)/sanitize SANITIZE=address,undefined \
		CFLAGS='-O1 -g' CUDA=no
	@tests/run $(TEST_PROGRAMS) $(addprefix $(BUILD)/sanitize/tests/,$(TESTS))

bundle:
	@scripts/setup build test bundle
	@$(MAKE) -j$(JOBS) test-programs
	@scripts/bundle $(BUILD)
