# Programs and the library find the modules from their own place (src/engine/module.c), so bin and
# lib must stay side by side, and the tree can be moved as a whole.

PREFIX ?= /usr/local
SYSCONFDIR ?= $(if $(filter /usr /usr/local,$(PREFIX:/=)),/etc,$(PREFIX)/etc)
LIBDIR ?= $(PREFIX)/lib
MANDIR ?= $(PREFIX)/share/man
DOCDIR ?= $(PREFIX)/share/doc/aomatmul
COMPLETIONDIR ?= $(PREFIX)/share/bash-completion/completions
UNITDIR ?= $(PREFIX)/lib/systemd/system
SYSUSERSDIR ?= $(PREFIX)/lib/sysusers.d
TMPFILESDIR ?= $(PREFIX)/lib/tmpfiles.d

HEADERS := $(wildcard include/aomatmul/*.h include/aomatmul/*.cuh)
UNITS := $(notdir $(wildcard systemd/*.service))
EXAMPLES := $(patsubst conf/%,%,$(wildcard conf/*.conf conf/*.hosts conf/recon/*.conf))
# Laid out as in the source, so that the links among them hold.
DOCUMENTS := README.md $(wildcard docs/*.md docs/*.svg docs/*.png examples/*.*) \
	$(addprefix conf/,$(EXAMPLES)) tools/python/tutorial.py
TO := $(DESTDIR)$(PREFIX)
TO_LIB := $(DESTDIR)$(LIBDIR)
TO_MAN := $(DESTDIR)$(MANDIR)
TO_DOC := $(DESTDIR)$(DOCDIR)
TO_COMPLETIONS := $(DESTDIR)$(COMPLETIONDIR)
TO_CONF := $(DESTDIR)$(SYSCONFDIR)/aomatmul
TO_UNITS := $(DESTDIR)$(UNITDIR)
TO_USERS := $(DESTDIR)$(SYSUSERSDIR)/aomatmul.conf
TO_TMPFILES := $(DESTDIR)$(TMPFILESDIR)/aomatmul.conf

# In any other LIBDIR, such as a multiarch one, the modules get a folder of their own, to which a
# link leads the programs.
OTHER_LIBDIR := $(filter-out $(abspath $(PREFIX)/lib),$(abspath $(LIBDIR)))
TO_MODULES := $(TO_LIB)$(if $(OTHER_LIBDIR),/aomatmul)
MODULE_NAMES := $(foreach name,cuda recon-cuda mpi,libaomatmul-$(name).so)
MODULES := $(CUDA_MODULES) $(MPI_MODULE)

# A user's program then runs without LD_LIBRARY_PATH too. The loader always searches under /usr.
PC_RPATH := $(if $(filter /usr,$(PREFIX:/=)),,-Wl,-rpath,$${libdir} )
PC_LIBDIR := $(patsubst $(abspath $(PREFIX))/%,$${prefix}/%,$(abspath $(LIBDIR)))

# $(call install_edited,FROM,TO): a text file, with this installation's paths in it.
install_edited = sed -e 's|/usr/local/bin/|$(PREFIX)/bin/|; s|/etc/aomatmul/|$(SYSCONFDIR)/aomatmul/|' \
	-e 's|@PREFIX@|$(PREFIX)|; s|@VERSION@|$(VERSION)|; s|@DOCDIR@|$(DOCDIR)|' \
	-e 's|@LIBDIR@|$(PC_LIBDIR)|; s|@RPATH@|$(PC_RPATH)|; s|@PROGRAMS@|$(notdir $(PROGRAMS))|' \
	$(1) >$(2) && chmod 644 $(2)

FOLDERS := PREFIX SYSCONFDIR LIBDIR MANDIR DOCDIR COMPLETIONDIR TMPFILESDIR
check_folders = $(foreach name,$(FOLDERS),$(if $(filter-out /%,$($(name))), \
	$(error $(name) must be an absolute path without spaces, as installed files name it)))

INSTALL_PARTS := $(addprefix install-,programs library manual completion service)
.PHONY: install $(INSTALL_PARTS) install-folders uninstall staged install-check

install: $(INSTALL_PARTS)
	@if [ -z "$(DESTDIR)" ] && [ "$(SYSCONFDIR)" = /etc ]; then \
		ldconfig || true; \
		systemd-sysusers "$(TO_USERS)" || echo "create the user and group aomatmul for the units"; \
		systemd-tmpfiles --create "$(TO_TMPFILES)" || echo "the units will create their folders"; \
	fi

# Nothing is installed unless everything has been built.
$(INSTALL_PARTS): install-folders all manual

install-folders:
	@$(check_folders)

install-programs:
	install -D -m 755 -t "$(TO)/bin" $(PROGRAMS)

install-library:
	install -D -m 644 -t "$(TO_LIB)" $(BUILD)/lib/libaomatmul.so.0
	ln -sf libaomatmul.so.0 "$(TO_LIB)/libaomatmul.so"
ifneq ($(strip $(MODULES)),)
	install -D -m 644 -t "$(TO_MODULES)" $(MODULES)
ifneq ($(OTHER_LIBDIR),)
	@umask 022 && mkdir -p "$(TO)/lib"
	[ "$(TO_MODULES)" -ef "$(TO)/lib/aomatmul" ] || ln -sfrT "$(TO_MODULES)" "$(TO)/lib/aomatmul"
endif
endif
	install -D -m 644 -t "$(TO)/include/aomatmul" $(HEADERS)
	@umask 022 && mkdir -p "$(TO_LIB)/pkgconfig"
	@$(call install_edited,mk/aomatmul.pc.in,"$(TO_LIB)/pkgconfig/aomatmul.pc")

# A cross build may have no pages.
install-manual:
	@echo "installing the manual in $(TO_MAN) and $(TO_DOC)"
	@umask 022 && for page in $(notdir $(MANUAL)); do \
		[ -e $(BUILD)/man/$$page ] || continue; \
		to="$(TO_MAN)/man$${page##*.}"; \
		mkdir -p "$$to" && $(call install_edited,$(BUILD)/man/$$page,"$$to/$$page") || exit; \
	done
	@for name in $(DOCUMENTS); do install -D -m 644 $$name "$(TO_DOC)/$$name" || exit; done

# bash-completion loads the file that has the program's name.
install-completion:
	@echo "installing completion in $(TO_COMPLETIONS)"
	@umask 022 && mkdir -p "$(TO_COMPLETIONS)"
	@$(call install_edited,completion/aomatmul.bash,"$(TO_COMPLETIONS)/aomatmuld")
	@for name in $(filter-out aomatmuld,$(notdir $(PROGRAMS))); do \
		ln -sf aomatmuld "$(TO_COMPLETIONS)/$$name" || exit; \
	done

install-service:
	@umask 022 && mkdir -p "$(TO_UNITS)" "$(TO_CONF)/recon"
	@for unit in $(UNITS); do \
		echo "installing $(TO_UNITS)/$$unit"; \
		$(call install_edited,systemd/$$unit,"$(TO_UNITS)/$$unit") || exit; \
	done
	install -D -m 644 systemd/aomatmul.sysusers "$(TO_USERS)"
	install -D -m 644 systemd/aomatmul.tmpfiles "$(TO_TMPFILES)"
	@for name in $(EXAMPLES); do \
		to="$(TO_CONF)/$$name"; \
		if [ -e "$$to" ] || [ -L "$$to" ]; then echo "keeping $$to"; \
		else echo "installing $$to"; install -m 644 conf/$$name "$$to" || exit; fi; \
	done

# A configuration goes only if it still is the example. The user stays, since it owns the state.
# A daemon drives a mirror, so stopping it is left to the operator.
uninstall: install-folders
	@for process in /proc/[0-9]*; do \
		[ ! $$process/exe -ef "$(TO)/bin/aomatmuld" ] || \
			echo "warning: aomatmuld goes on running as process $${process##*/}; stop it" >&2; \
	done
	@for link in /etc/systemd/system/*/aomatmul*.service; do for unit in $(UNITS); do \
		[ ! "$$link" -ef "$(TO_UNITS)/$$unit" ] || \
			echo "warning: $$unit is still enabled; remove $$link" >&2; \
	done; done
	@echo "removing aomatmul from $(TO)"
	@rm -f $(foreach name,$(notdir $(PROGRAMS)),"$(TO)/bin/$(name)" "$(TO_COMPLETIONS)/$(name)")
	@rm -f $(foreach name,libaomatmul.so libaomatmul.so.0 pkgconfig/aomatmul.pc,"$(TO_LIB)/$(name)")
	@rm -f $(foreach name,$(MODULE_NAMES),"$(TO_MODULES)/$(name)")
	@if [ -L "$(TO)/lib/aomatmul" ]; then rm "$(TO)/lib/aomatmul"; fi
	@rm -f $(foreach name,$(HEADERS),"$(TO)/$(name)") $(foreach name,$(DOCUMENTS),"$(TO_DOC)/$(name)")
	@for page in $(notdir $(MANUAL)); do rm -f "$(TO_MAN)/man$${page##*.}/$$page" || exit; done
	@rm -f $(foreach name,$(UNITS),"$(TO_UNITS)/$(name)") "$(TO_USERS)" "$(TO_TMPFILES)"
	@for name in $(EXAMPLES); do \
		if cmp -s conf/$$name "$(TO_CONF)/$$name"; then rm -v "$(TO_CONF)/$$name"; fi; \
	done
	@rmdir "$(TO)/include/aomatmul" "$(TO_LIB)/aomatmul" "$(TO_CONF)/recon" "$(TO_CONF)" \
		$(foreach name,conf/recon conf docs examples tools/python tools,"$(TO_DOC)/$(name)") \
		"$(TO_DOC)" 2>/dev/null || true

install-check:
	@scripts/setup install-check
	@JOBS=$(JOBS) tests/install/run

# An installation inside the build, for the service's test. Every path is given, so that none can
# come from the environment and lead outside.
STAGED = $(or $(realpath $(BUILD)),$(abspath $(BUILD)))/staged
staged: all
	@rm -rf "$(STAGED)"
	@$(MAKE) -s install DESTDIR= PREFIX="$(STAGED)" $(subst =,=$(STAGED)/,SYSCONFDIR=etc LIBDIR=lib \
		MANDIR=share/man DOCDIR=share/doc/aomatmul COMPLETIONDIR=share/bash-completion/completions \
		UNITDIR=lib/systemd/system SYSUSERSDIR=lib/sysusers.d TMPFILESDIR=lib/tmpfiles.d) >/dev/null

# Under a path with spaces there is none, and the test is skipped.
ifeq ($(words $(STAGED)),1)
test-programs: $(if $(filter scenario/test_service,$(TESTS)),staged)
endif
