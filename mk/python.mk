# Python packages for the tests and the lint. Each tests/python/NAME.txt lists those of one virtual
# environment, $(VENVS)/NAME, which the sanitizers' builds share.

export VENVS ?= $(abspath $(BUILD))/python
export AOMATMUL_TEST_PYUVDATA := $(VENVS)/pyuvdata
export AOMATMUL_TEST_PEER := $(CURDIR)/tests/python/peer.py

# The copy of the list marks an installation that went through.
venv/%:
	@cmp -s tests/python/$*.txt "$(VENVS)/$*/installed" || { \
		echo "  PIP  tests/python/$*.txt" && python3 -m venv --clear "$(VENVS)/$*" && \
		"$(VENVS)/$*/bin/python" -m pip install --quiet --disable-pip-version-check \
			--only-binary :all: -r tests/python/$*.txt && \
		cp tests/python/$*.txt "$(VENVS)/$*/installed"; }

# Without it, the tests that need it are reported as skipped.
.PHONY: test-packages
test-packages:
ifneq ($(filter scenario/test_pyuvdata,$(TESTS)),)
	@$(MAKE) venv/pyuvdata || echo "pyuvdata could not be installed, so its tests will be skipped"
endif
