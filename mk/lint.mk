# clang-format on all C and CUDA; clang-tidy on all C. TIDY="file.c ..." picks some.

FORMATTED := $(sort $(shell find include src tools tests -name '*.[ch]' -o -name '*.cu' \
	-o -name '*.cuh' 2>/dev/null))
TIDY ?= $(filter-out $(if $(CUDA_MODULES),,src/engine/cuda/% src/recon/cuda/% \
	tests/bench/cuda/%),$(filter %.c,$(FORMATTED)))

.PHONY: tidy

lint:
	@scripts/setup build test lint
	@echo "  FORMAT, checking"
	@clang-format --dry-run --Werror $(FORMATTED)
	@$(MAKE) -k -j$(JOBS) tidy

tidy: $(addprefix tidy/,$(TIDY))

tidy/%: %
	@echo "  TIDY $<"
	@clang-tidy --quiet $< -- $(LANGUAGE) $(FILE_FLAGS) -fno-caret-diagnostics

format:
	clang-format -i $(FORMATTED)
