# `make test-arm`: cross-build for aarch64, and run ARM_TESTS under qemu. TESTS="..." picks others,
# and ALL=yes runs every test.

ARM_BUILD := $(BUILD)/arm
ARM_SYSROOT := $(abspath $(ARM_BUILD))/sysroot
ARM_CC := aarch64-linux-gnu-gcc
ARM_CPU ?= neoverse-n1

# The engines, the streams, the loop, and whatever hands work to another thread or process.
ARM_TESTS := $(filter $(addprefix unit/test_,cg_sizes cpu_engines device_faults half_rows \
	histogram lattice_queue loop_faults multiplier pages remote rig simd_layouts stream_% threads vectors) \
	$(addprefix scenario/test_,attaching bad_frames changes control_law following handshake \
	precision readout record stream_% track_streams),$(TESTS))
ifneq ($(ALL)$(filter-out file,$(origin TESTS)),)
ARM_TESTS := $(TESTS)
# Emulated floating point makes the offline tests very slow.
arm-run/%: export AOMATMUL_TEST_TIMEOUT ?= 7200
endif

ARM_MAKE = $(MAKE) -j$(JOBS) BUILD=$(ARM_BUILD) CUDA=no MPI=no AR=aarch64-linux-gnu-ar \
	CC='$(ARM_CC) --sysroot=$(ARM_SYSROOT)' \
	LDFLAGS='-Wl,-rpath-link,$(ARM_SYSROOT)/usr/lib/aarch64-linux-gnu'
ARM_RUN = AOMATMUL_EMULATOR=$(ARM_SYSROOT)/qemu-aarch64-static QEMU_LD_PREFIX=$(ARM_SYSROOT) \
	QEMU_CPU=$(ARM_CPU) tests/run

.PHONY: test-arm arm-programs

arm-programs:
	@scripts/arm-sysroot $(ARM_SYSROOT)
	@$(ARM_MAKE) test-programs TESTS='$(ARM_TESTS)'

test-arm: arm-programs
	@tests/barriers $(ARM_BUILD)
	@$(MAKE) -k -j$(JOBS) --output-sync $(addprefix arm-run/,$(sort $(subst /,,$(dir $(ARM_TESTS)))))

# The folders run side by side: unit tests compute, while scenarios mostly wait. qemu loses
# /proc/self/exe if a program with a relative path changes its directory.
arm-run/%:
	@$(ARM_RUN) $(addprefix $(abspath $(ARM_BUILD))/tests/,$(filter $*/%,$(ARM_TESTS)))

# For x86 the file is empty, which is all that clang-tidy can see without Arm's C headers.
ifneq ($(wildcard /usr/aarch64-linux-gnu/include/string.h),)
tidy/src/engine/cpu/neon.c: FILE_FLAGS := --target=aarch64-linux-gnu
endif
