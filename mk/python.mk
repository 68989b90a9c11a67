# Python packages for the tests and the lint. Each tests/python/NAME.txt lists those of one virtual
# environment, $(VENVS)/NAME, which the sanitizers' builds share.

PYTHON ?= python3
export VENVS ?= $(abspath $(BUILD))/python
export AOMATMUL_TEST_PYUVDATA := $(VENVS)/pyuvdata
export AOMATMUL_TEST_PEER := $(CURDIR)/tests/python/peer.py

TOO_OLD = $(PYTHON) is older than 3.11; name a newer one, as in make PYTHON=python3.11

# The copy of the list marks an installation that went through.
venv/%:
	@cmp -s tests/python/$*.txt "$(VENVS)/$*/installed" || { \
		$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("$(TOO_OLD)")' && \
		echo "  PIP  tests/python/$*.txt" && $(PYTHON) -m venv --clear "$(VENVS)/$*" && \
		"$(VENVS)/$*/bin/python" -m pip install --quiet --disable-pip-version-check \
			--only-binary :all: -r tests/python/$*.txt && \
		cp tests/python/$*.txt "$(VENVS)/$*/installed"; }

# Without it, the tests that need it are reported as skipped.
.PHONY: test-packages
test-packages:
ifneq ($(filter scenario/test_pyuvdata,$(TESTS)),)
	@$(MAKE) venv/pyuvdata || echo "pyuvdata could not be installed, so its tests will be skipped"
endif

# The package runs from the source tree, against this build. Its tests also install it.
PACKAGE_NEEDS := $(BUILD)/lib/libaomatmul.so.0 \
	$(addprefix $(BUILD)/bin/,aomatmuld aomatmul-ctl aomatmul-recon)
# HCIPy's products are so small that more threads only spin.
WITH_PACKAGE = OPENBLAS_NUM_THREADS=1 NUMEXPR_NUM_THREADS=1 \
	AOMATMUL_PREFIX="$(abspath $(BUILD))" PYTHONPATH="$(CURDIR)/tools/python" \
	PYTHONPYCACHEPREFIX="$(VENVS)/bytecode" "$(VENVS)/package/bin/python"

.PHONY: package-needs test-python test-manual tutorial

package-needs:
	@scripts/setup build test
	@$(MAKE) -s -j$(JOBS) venv/package $(PACKAGE_NEEDS)

# PYTEST="-k stream" picks some.
test-python: package-needs
	@CC="$(CC)" $(WITH_PACKAGE) -m pytest tests/python $(PYTEST)

tutorial: package-needs
	@$(WITH_PACKAGE) tools/python/tutorial.py -o $(BUILD)/star.png

# The examples of the README and docs/, run as they are written.
test-manual: package-needs
	@$(MAKE) -j$(JOBS) -s all
	@CC="$(CC)" $(WITH_PACKAGE) -m pytest -q -rs -p no:cacheprovider tests/manual $(PYTEST)
