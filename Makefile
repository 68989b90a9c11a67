# make          programs in build/bin, libraries in build/lib, manual pages in build/man
# make demo     install what is missing, build, and close a loop on a simulated telescope
# make demo-fringe  the same for the fringe tracker, on a simulated interferometer
# make tutorial  sharpen a star on a telescope that HCIPy simulates, from Python
# make test     install what is missing, build, and run every test, plain and under sanitizers,
#               a few seconds of each fuzz target (`make fuzz-check`), the Python package's tests
#               (`make test-python`) and the manual's examples (`make test-manual`)
# make test-arm  cross-build for aarch64, and run tests under qemu
# make check    run the tests of one build; TESTS="unit/test_stream ..." picks some
# make tsan     run those that `make test` also runs under ThreadSanitizer
# make soak     FRAMES=10000000 checked frames among swaps and faults, drawn from SEED=1
# make fuzz     fuzz each parser for FUZZ_SECONDS=180; FUZZ="npy text ..." picks some
# make lint     check the format and run clang-tidy, ruff and mypy; `make format` mends the format
# make bundle   build/aomatmul-bundle.tar.xz, for a host with no network
# make install  into PREFIX=/usr/local, under DESTDIR if given; `make uninstall` takes it out
# make deb      a Debian package, in build/
# make install-check  install from a clone and from the package, apart from this host, and use both
#
# BUILD=dir builds elsewhere, CUDA=no leaves the GPU engines out and MPI=no the ranks,
# SANITIZE=address,undefined instruments, and WERROR= lets a newer compiler's warnings pass.

BUILD ?= build
CFLAGS ?= -O3 -g
WERROR ?= -Werror
JOBS ?= $(shell nproc)
MAKEFLAGS += --no-print-directory

LANGUAGE := -std=gnu11 -D_GNU_SOURCE -Iinclude -Isrc
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 $(WERROR)
INSTRUMENT := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
	-fno-omit-frame-pointer)
# No contraction: whether a product is fused must not depend on the compiler or the processor.
COMPILE = $(CC) $(LANGUAGE) $(WARNINGS) -ffp-contract=off -fPIC -fvisibility=hidden -pthread \
	$(INSTRUMENT) $(CPPFLAGS) $(CFLAGS) $(FILE_FLAGS) -MMD -MP
# RPATH, unlike RUNPATH, also serves the libraries' own needs, which a bundle relies on.
LINK = $(CC) -pthread $(INSTRUMENT) $(LDFLAGS) -Wl,--as-needed,--disable-new-dtags
LIBS := -lcfitsio -ljansson -lconfig -lsystemd -lhwloc -lfftw3_threads -lfftw3 -lerfa -lz -ldl -lm

objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(1)))
sources = $(sort $(wildcard $(addsuffix /*.c,$(1))))

LIBRARY_SOURCES := $(call sources,$(addprefix src/,base array stream config engine engine/cpu \
	engine/remote multiplier control recon recon/cg recon/invert recon/lattice recon/optics fringe fringe/files \
	fringe/gains fringe/predict fringe/solve fringe/track recon/party))
DAEMON_SOURCES := $(filter-out src/daemon/main.c,$(call sources,src/loop src/loop/recipe \
	src/loop/law src/loop/path src/loop/probe src/daemon src/daemon/worker))
# Programs and tests link this archive, since they use more than the public symbols.
INTERNAL := $(BUILD)/obj/internal.a
RIG := $(call objects,$(call sources,tools/rig))
KIT := $(call objects,$(call sources,tools/kit))
PROGRAMS := $(addprefix $(BUILD)/bin/,aomatmuld aomatmul-ctl aomatmul-bench aomatmul-demo \
	aomatmul-recon aomatmul-fringe aomatmul-demo-fringe)

.PHONY: all demo demo-fringe test check lint format bundle clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(PROGRAMS) $(BUILD)/lib/libaomatmul.so

$(BUILD)/obj/%.o: %.c Makefile
	@mkdir -p $(@D)
	@echo "  CC   $<"
	@$(COMPILE) -c $< -o $@

ifneq ($(filter x86_64%,$(shell $(CC) -dumpmachine 2>/dev/null)),)
%/engine/cpu/avx2.o tidy/src/engine/cpu/avx2.c: FILE_FLAGS := -mavx2 -mfma -mf16c
%/engine/cpu/avx512.o tidy/src/engine/cpu/avx512.c: FILE_FLAGS := -mavx512f -mfma
endif
# Lets a comparison of floats be vectorised. No result changes.
$(addprefix $(BUILD)/obj/src/,loop/%.o recon/lattice/%.o fringe/predict/%.o): FILE_FLAGS := \
	-fno-trapping-math
$(BUILD)/obj/tools/%.o tidy/tools/%: FILE_FLAGS := -Itools

$(INTERNAL): $(call objects,$(LIBRARY_SOURCES) $(DAEMON_SOURCES))
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/lib/libaomatmul.so.0: $(call objects,$(LIBRARY_SOURCES)) mk/exports.map
	@mkdir -p $(@D)
	@echo "  LINK $@"
	@$(LINK) -shared -Wl,-soname,$(@F),-rpath,'$$ORIGIN',--version-script=mk/exports.map \
		$(filter %.o,$^) $(LIBS) -o $@

$(BUILD)/lib/libaomatmul.so: $(BUILD)/lib/libaomatmul.so.0
	@ln -sf $(<F) $@

$(BUILD)/bin/aomatmuld: $(call objects,src/daemon/main.c)
$(BUILD)/bin/aomatmul-ctl: $(call objects,$(call sources,tools/ctl tools/ctl/*)) $(KIT)
$(BUILD)/bin/aomatmul-recon: $(call objects,$(call sources,tools/recon tools/offline)) $(KIT)
$(BUILD)/bin/aomatmul-fringe: $(call objects,$(call sources,tools/fringe tools/offline)) $(KIT)
$(BUILD)/bin/aomatmul-bench: $(call objects,$(call sources,tools/bench)) $(RIG)
$(BUILD)/bin/aomatmul-demo: $(call objects,$(call sources,tools/demo)) $(RIG)
$(BUILD)/bin/aomatmul-demo-fringe: $(call objects,$(call sources,tools/demo/fringe)) $(RIG) $(KIT)
$(PROGRAMS): $(INTERNAL)
	@mkdir -p $(@D)
	@echo "  LINK $@"
	@$(LINK) -Wl,-rpath,'$$ORIGIN/../lib' $(filter %.o,$^) $(INTERNAL) $(LIBS) -o $@

demo:
	@scripts/setup build
	@$(MAKE) -j$(JOBS) all
	@$(BUILD)/bin/aomatmul-demo

demo-fringe:
	@scripts/setup build
	@$(MAKE) -j$(JOBS) all
	@$(BUILD)/bin/aomatmul-demo-fringe -o $(BUILD)/fringes.svg

clean:
	rm -rf $(BUILD)

include mk/cuda.mk mk/mpi.mk mk/test.mk mk/soak.mk mk/tsan.mk mk/fuzz.mk mk/lint.mk mk/manual.mk \
	mk/install.mk mk/deb.mk $(wildcard mk/arm.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
