# Open MPI, behind a module that is loaded only under mpirun. Built only where its headers are.

MPICC ?= $(shell command -v mpicc.openmpi || command -v mpicc)
MPI ?= $(if $(and $(MPICC),$(wildcard $(addsuffix /mpi.h,$(shell $(MPICC) --showme:incdirs \
	2>/dev/null)))),yes,no)

ifeq ($(MPI),yes)
MPI_MODULE := $(BUILD)/lib/libaomatmul-mpi.so

$(BUILD)/obj/src/engine/mpi/%.o tidy/src/engine/mpi/%: FILE_FLAGS := \
	$(addprefix -isystem ,$(shell $(MPICC) --showme:incdirs))

$(MPI_MODULE): $(call objects,$(call sources,src/engine/mpi) src/base/error.c)
	@mkdir -p $(@D)
	@echo "  LINK $@"
	@$(LINK) -shared $^ $(shell $(MPICC) --showme:link) -o $@

all: $(MPI_MODULE)
endif
