# bin and lib must stay side by side: programs find the CUDA module as ../lib.

PREFIX ?= /usr/local
SYSCONFDIR ?= $(if $(filter /usr /usr/local,$(PREFIX:/=)),/etc,$(PREFIX)/etc)
UNITDIR ?= $(PREFIX)/lib/systemd/system
SYSUSERSDIR ?= $(PREFIX)/lib/sysusers.d

VERSION = $(shell cut -s -d'"' -f2 include/aomatmul/version.h)
HEADERS := $(wildcard include/aomatmul/*.h include/aomatmul/*.cuh)
UNITS := $(notdir $(wildcard systemd/*.service))
EXAMPLES := $(patsubst conf/%,%,$(wildcard conf/*.conf conf/recon/*.conf))
TO := $(DESTDIR)$(PREFIX)
TO_CONF := $(DESTDIR)$(SYSCONFDIR)/aomatmul
TO_UNITS := $(DESTDIR)$(UNITDIR)
TO_USERS := $(DESTDIR)$(SYSUSERSDIR)/aomatmul.conf

# $(call install_edited,FROM,TO): a text file, with this installation's paths in it.
install_edited = sed -e 's|/usr/local/bin/|$(PREFIX)/bin/|; s|/etc/aomatmul/|$(SYSCONFDIR)/aomatmul/|' \
	-e 's|@PREFIX@|$(PREFIX)|; s|@VERSION@|$(VERSION)|' $(1) >$(2) && chmod 644 $(2)

.PHONY: install uninstall staged

install: all
	$(if $(filter-out /%,$(PREFIX) $(SYSCONFDIR)), \
		$(error PREFIX and SYSCONFDIR must be absolute paths without spaces, as units name them))
	install -D -m 755 -t "$(TO)/bin" $(PROGRAMS)
	install -D -m 644 -t "$(TO)/lib" $(BUILD)/lib/libaomatmul.so.0 $(CUDA_MODULES)
	ln -sf libaomatmul.so.0 "$(TO)/lib/libaomatmul.so"
	install -D -m 644 -t "$(TO)/include/aomatmul" $(HEADERS)
	@umask 022 && mkdir -p "$(TO)/lib/pkgconfig" "$(TO_UNITS)" "$(TO_CONF)/recon"
	@$(call install_edited,mk/aomatmul.pc.in,"$(TO)/lib/pkgconfig/aomatmul.pc")
	@for unit in $(UNITS); do \
		echo "installing $(TO_UNITS)/$$unit"; \
		$(call install_edited,systemd/$$unit,"$(TO_UNITS)/$$unit") || exit; \
	done
	install -D -m 644 systemd/aomatmul.sysusers "$(TO_USERS)"
	@for name in $(EXAMPLES); do \
		to="$(TO_CONF)/$$name"; \
		if [ -e "$$to" ] || [ -L "$$to" ]; then echo "keeping $$to"; \
		else echo "installing $$to"; install -m 644 conf/$$name "$$to" || exit; fi; \
	done
	@if [ -z "$(DESTDIR)" ] && [ "$(SYSCONFDIR)" = /etc ]; then \
		ldconfig || true; \
		systemd-sysusers "$(TO_USERS)" || echo "create the user and group aomatmul for the units"; \
	fi

# A configuration goes only if it still is the example. The user stays, since it owns the state.
uninstall:
	rm -f $(foreach name,$(notdir $(PROGRAMS)),"$(TO)/bin/$(name)")
	rm -f $(foreach name,.so .so.0 -cuda.so -recon-cuda.so,"$(TO)/lib/libaomatmul$(name)")
	rm -f $(foreach name,$(HEADERS) lib/pkgconfig/aomatmul.pc,"$(TO)/$(name)")
	rm -f $(foreach name,$(UNITS),"$(TO_UNITS)/$(name)") "$(TO_USERS)"
	@for name in $(EXAMPLES); do \
		if cmp -s conf/$$name "$(TO_CONF)/$$name"; then rm -v "$(TO_CONF)/$$name"; fi; \
	done
	@rmdir "$(TO)/include/aomatmul" "$(TO_CONF)/recon" "$(TO_CONF)" 2>/dev/null || true

# An installation inside the build, for the service's test. Every path is given, so that none can
# come from the environment and lead outside.
STAGED = $(or $(realpath $(BUILD)),$(abspath $(BUILD)))/staged
staged: all
	@rm -rf "$(STAGED)"
	@$(MAKE) -s install DESTDIR= PREFIX="$(STAGED)" SYSCONFDIR="$(STAGED)/etc" \
		UNITDIR="$(STAGED)/lib/systemd/system" SYSUSERSDIR="$(STAGED)/lib/sysusers.d" >/dev/null

# Under a path with spaces there is none, and the test is skipped.
ifeq ($(words $(STAGED)),1)
test-programs: $(if $(filter scenario/test_service,$(TESTS)),staged)
endif
