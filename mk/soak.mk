# `make soak FRAMES=1000000 SEED=2`: checked frames through the daemon, among swaps and faults.

FRAMES ?= 10000000
SEED ?= 1
SOAK := $(BUILD)/tests/soak/soak

.PHONY: soak

$(SOAK): $(call objects,$(call sources,tests/soak)) $(TEST_SUPPORT) $(INTERNAL)
	@mkdir -p $(@D)
	@$(LINK_TEST)

# The short one runs the same program.
$(BUILD)/tests/scenario/test_soak: | $(SOAK)

soak:
	@scripts/setup build test
	@$(MAKE) -j$(JOBS) all $(SOAK) $(MOCKS)
	@$(SOAK) --frames $(FRAMES) --seed $(SEED)
