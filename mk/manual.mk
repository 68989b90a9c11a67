# Manual pages, made from what the programs print, so that the two cannot disagree.

# A cross build names a native build's programs here, or an emulator that runs its own.
MANUAL_FROM ?= $(BUILD)/bin
EMULATOR ?=

VERSION := $(shell awk -F'"' '/define AOM_VERSION / { print $$2 }' include/aomatmul/version.h)
PROGRAM_PAGES = $(patsubst %,$(BUILD)/man/%.1,$(notdir $(PROGRAMS)))
FILE_PAGES := $(BUILD)/man/aomatmul.conf.5 $(BUILD)/man/aomatmul-telescope.5
MANUAL = $(PROGRAM_PAGES) $(FILE_PAGES)
MANUAL_TOOLS := man/roff.awk mk/manual.mk
to_roff = awk -v version=$(VERSION) -v date=$(RELEASED) -v page=$(basename $(@F)) -f man/roff.awk -f $(1)
# The release's date and not today's, so that a build can be reproduced.
RELEASED = $(shell date -u +%F -d "$$(sed -n '/^ -- /{s/.*>  //p;q}' debian/changelog)")

.PHONY: manual

# Or `sudo make install` would leave files of root's in the build.
all: $(if $(SANITIZE),,manual)

manual: $(PROGRAMS)
	@if $(EMULATOR) $(MANUAL_FROM)/aomatmuld --version >/dev/null 2>&1; then \
		$(MAKE) -s $(MANUAL); \
	else \
		echo "no manual pages, since the programs do not run here; give MANUAL_FROM or EMULATOR"; \
	fi

$(BUILD)/man/%.1: $(MANUAL_FROM)/% man/help.awk $(MANUAL_TOOLS)
	@mkdir -p $(@D)
	@echo "  MAN  $@"
	@$(call to_roff,man/help.awk) -v run='$(EMULATOR) $<' -v others='$(notdir $(MANUAL))' >$@

$(BUILD)/man/aomatmul.conf.5: KEYS := $(MANUAL_FROM)/aomatmuld --keys
$(BUILD)/man/aomatmul.conf.5: $(MANUAL_FROM)/aomatmuld
$(BUILD)/man/aomatmul-telescope.5: KEYS := $(MANUAL_FROM)/aomatmul-recon keys
$(BUILD)/man/aomatmul-telescope.5: $(MANUAL_FROM)/aomatmul-recon
$(FILE_PAGES): $(BUILD)/man/%: man/%.in man/keys.awk $(MANUAL_TOOLS)
	@mkdir -p $(@D)
	@echo "  MAN  $@"
	@$(call to_roff,man/keys.awk) -v run='$(EMULATOR) $(KEYS)' $< >$@
