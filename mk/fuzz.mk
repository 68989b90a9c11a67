# Each tests/fuzz/fuzz_*.c is one libFuzzer program. FUZZ="npy text" picks some.

FUZZ ?= $(patsubst tests/fuzz/fuzz_%.c,%,$(sort $(wildcard tests/fuzz/fuzz_*.c)))
FUZZ_SECONDS ?= 180
FUZZ_CC ?= clang
FUZZ_CFLAGS ?= -O1 -g -fsanitize-coverage-ignorelist=tests/fuzz/untraced.txt
FUZZ_BUILD := $(BUILD)/fuzz
FUZZ_SUPPORT := $(BUILD)/obj/fuzz-support.a

.PHONY: fuzz fuzz-check fuzz-programs

$(FUZZ_SUPPORT): $(call objects,$(filter-out tests/fuzz/fuzz_%,$(call sources,tests/fuzz)) \
	tests/support/fits_tables.c)
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/bin/fuzz_%: $(BUILD)/obj/tests/fuzz/fuzz_%.o $(FUZZ_SUPPORT) $(INTERNAL)
	@mkdir -p $(@D)
	@echo "  LINK $@"
	@$(LINK) -fsanitize=fuzzer $^ $(LIBS) -o $@

fuzz-programs:
	@scripts/setup build fuzz
	@$(MAKE) -j$(JOBS) $(addprefix $(FUZZ_BUILD)/bin/fuzz_,$(FUZZ)) BUILD=$(FUZZ_BUILD) CUDA=no \
		CC=$(FUZZ_CC) SANITIZE=fuzzer-no-link,address,undefined CFLAGS='$(FUZZ_CFLAGS)'

fuzz-check: fuzz-programs
	@tests/fuzz/run $(FUZZ_BUILD) brief $(FUZZ)

fuzz: fuzz-programs
	@tests/fuzz/run $(FUZZ_BUILD) $(FUZZ_SECONDS) $(FUZZ)
