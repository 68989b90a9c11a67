# clang-format on all C and CUDA; clang-tidy on all C, of which TIDY="file.c ..." picks some; ruff
# on all Python; mypy on the package and the tutorial.

FORMATTED := $(sort $(shell find include src tools tests examples -name '*.[ch]' \
	-o -name '*.cu' -o -name '*.cuh' 2>/dev/null))
TIDY ?= $(filter-out $(if $(CUDA_MODULES),,src/engine/cuda/% src/recon/cuda/% \
	src/fringe/cuda/% tests/bench/cuda/%) $(if $(MPI_MODULE),,src/engine/mpi/%), \
	$(filter %.c,$(FORMATTED)))

PYTHON_FILES := $(sort $(shell find src tools tests scripts docs examples \
	-path tools/python/build -prune -o -name '*.py' -print 2>/dev/null))
RUFF = RUFF_NO_CACHE=true "$(VENVS)/ruff/bin/ruff"

.PHONY: tidy ruff mypy

lint:
	@scripts/setup build test lint
	@echo "  FORMAT, checking"
	@clang-format --dry-run --Werror $(FORMATTED)
	@$(MAKE) -k -j$(JOBS) ruff mypy tidy

ruff: venv/ruff
	@echo "  RUFF, checking"
	@$(RUFF) check --quiet $(PYTHON_FILES)
	@$(RUFF) format --quiet --diff $(PYTHON_FILES)

mypy: venv/package
	@echo "  MYPY, checking"
	@"$(VENVS)/package/bin/mypy" --config-file tools/python/pyproject.toml --no-error-summary \
		--cache-dir "$(VENVS)/mypy-cache" tools/python/aomatmul tools/python/tutorial.py

tidy: $(addprefix tidy/,$(TIDY))

tidy/%: %
	@echo "  TIDY $<"
	@clang-tidy --quiet $< -- $(LANGUAGE) $(FILE_FLAGS) -fno-caret-diagnostics

format:
	clang-format -i $(FORMATTED)
	@$(MAKE) venv/ruff
	$(RUFF) format $(PYTHON_FILES)
