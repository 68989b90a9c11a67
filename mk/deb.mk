# The Debian package. dpkg-buildpackage writes into the source and beside it, so it gets a copy,
# whose objects serve the next time too.

DEB_WORK := $(BUILD)/deb
DEB_SOURCE := Makefile README.md completion conf debian docs examples include man mk src systemd tools

.PHONY: deb

# This make's flags and folders must not reach the package's. CUDA, MPI and the like still do, by
# the environment.
deb:
	@scripts/setup deb
	@mkdir -p $(DEB_WORK)/source
	@rm -rf $(addprefix $(DEB_WORK)/source/,$(DEB_SOURCE)) $(DEB_WORK)/aomatmul*
	@cp -R --preserve=mode,timestamps $(DEB_SOURCE) $(DEB_WORK)/source
	cd $(DEB_WORK)/source && env $(addprefix -u ,MAKEFLAGS MFLAGS DESTDIR SYSUSERSDIR $(FOLDERS)) \
		dpkg-buildpackage --build=binary --no-sign --no-pre-clean --jobs=$(JOBS)
	@cp $(DEB_WORK)/aomatmul_*.deb $(BUILD)
	@echo "  PACK" $(BUILD)/$$(basename $(DEB_WORK)/aomatmul_*.deb)
