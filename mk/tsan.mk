# A build of its own under ThreadSanitizer, for the tests in which threads hand work to each other.

TSAN_BUILD := $(BUILD)/tsan
TSAN_TESTS ?= $(filter $(TESTS),$(addprefix unit/test_,cg_sizes device_faults loop_faults multiplier \
	lattice_queue remote threads) \
	$(addprefix scenario/test_,attaching changes clients device_faults following handshake live_stages no_jumps opening \
	readout record reload rollback soak stream_counters take_reference track track_streams trips weights))
TSAN_PROGRAMS := $(addprefix $(TSAN_BUILD)/tests/,$(TSAN_TESTS))
# gcc warns that fences are not modelled, which could only cause a false report. Ours order what
# other processes see.
TSAN_CFLAGS := -O1 -g -Wno-tsan -Wno-unknown-warning-option

.PHONY: tsan tsan-programs

tsan-programs:
	@$(MAKE) -j$(JOBS) all test-programs BUILD=$(TSAN_BUILD) SANITIZE=thread CUDA=no \
		CFLAGS='$(TSAN_CFLAGS)' TESTS='$(TSAN_TESTS)'

tsan:
	@scripts/setup build test
	@$(MAKE) tsan-programs
	@tests/run $(TSAN_PROGRAMS)
