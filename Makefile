# `make demo` and `make test` install what they need first. CONTRIBUTING.md lists the targets.

PREFIX ?= /usr/local
BUILD ?= build
DOWNLOADS ?= build/downloads
# Outside the checkout, because an ordinary user must be able to run what is installed there.
SITE ?= /var/tmp/tfbundle-site
KIT ?= build/gpu-kit
# `make dist` makes the release for this processor.
PLATFORM ?= $(shell uname -m)
SECONDS ?= 600
# With "fail", a skipped test fails the run.
SKIPS ?= count
CFLAGS ?= -O2 -g
JOBS := $(shell nproc)

# tools/dependencies.sh installs here when it has no root.
DEPS := $(CURDIR)/build/deps
export PATH := $(DEPS)/uv/bin:$(DEPS)/micromamba/bin:$(PATH):$(DEPS)/bin
ifneq ($(wildcard build/deps/include),)
DEPS_CFLAGS := -isystem '$(DEPS)/include'
DEPS_LDFLAGS := -L'$(DEPS)/lib' -Wl,-rpath-link,'$(DEPS)/lib' \
    -Wl,-rpath,'$$ORIGIN/../lib/tfbundle:$(DEPS)/lib'
endif

# A pytest in build/deps wins, because it is installed only when the host's will not do.
PYTEST = ONLY='$(ONLY)' SKIPS=$(SKIPS) PYTHONDONTWRITEBYTECODE=1 \
    "$$(PATH='$(DEPS)/bin':$$PATH command -v pytest)"

EMULATE = python3 -B tools/arm/emulate.py $(BUILD)/arm

WARNINGS := -Wall -Wextra -Wshadow -Wformat=2 -Wvla -Wstrict-prototypes -Wmissing-prototypes $(WERROR)
LANGUAGE := -std=c11 -D_GNU_SOURCE $(WARNINGS)
BUILDER_FLAGS := $(LANGUAGE) -Ibuilder -Iruntime-check $(DEPS_CFLAGS) -pthread
LIBS := -lisal -ldeflate -lzstd -larchive -lcurl -lcrypto -lcjson -lelf -lyaml -ldl

# What goes into bundles ignores CFLAGS and LDFLAGS: it must run anywhere, on glibc 2.17.
RUNTIME_FLAGS := $(LANGUAGE) -Iruntime-check -include common/old_glibc.h -O2 -fPIC -U_FORTIFY_SOURCE
RUNTIME_LINK := -s -pie -nostartfiles -Wl,--no-as-needed -l:libdl.so.2

SHARED := $(addprefix runtime-check/common/,catalogue.c cuda_releases.c gpu_support.c gpu_table.c versions.c)
SOURCES := $(wildcard builder/*/*.c) $(SHARED) runtime-check/common/processes.c
OBJECTS := $(SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/embedded.o
RUNTIME := $(addprefix $(BUILD)/runtime/,launcher program packed engine read-ahead tfbundle-run tfbundle-check host-check no-device.so driver-alias.so hdf5-locks.so checked-reads.so)
RUNTIME_COMMON := runtime-check/common/bundle.c runtime-check/common/start.c \
    $(wildcard runtime-check/*/*.h runtime-check/*/*.def)
EMBEDDED := $(wildcard recipes/*.json recipes/*/*.json recipes/table/*.txt builder/payload/*/*.py builder/payload/shell/*) $(RUNTIME)

.PHONY: all dependencies test-dependencies demo test test-sanitized test-real test-catalogue test-table test-additions test-slurm test-site test-mirrors test-dist test-arm test-arm-offline test-arm-real fuzz bench dist gpu-kit gpu-check downloads lint install clean
.DELETE_ON_ERROR:

# A second make sees what the first has just installed.
all: dependencies
	@$(MAKE) --no-print-directory -j$(JOBS) $(BUILD)/tfbundle

dependencies:
	@tools/dependencies.sh

test-dependencies:
	@tools/dependencies.sh test

demo: all
	tools/demo.sh $(BUILD)/tfbundle "$(DOWNLOADS)"

test: test-dependencies
	@$(MAKE) --no-print-directory -j$(JOBS) $(BUILD)/tfbundle $(BUILD)/unit-tests $(BUILD)/seeded-tests $(BUILD)/answers
	TFBUNDLE_BUILD=$(BUILD) $(PYTEST) tests/offline --numprocesses=$$(($(JOBS) < 8 ? $(JOBS) + 1 : 8))

# Kills is slow, and a killed process reports nothing.
test-sanitized:
	@$(MAKE) --no-print-directory test BUILD=$(BUILD)/asan ONLY='$(ONLY) -Kills' \
	    CFLAGS='-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all'

test-real test-catalogue test-table test-additions: test-dependencies
	@$(MAKE) --no-print-directory -j$(JOBS) $(BUILD)/tfbundle
	TFBUNDLE_BUILD=$(BUILD) TFBUNDLE_DOWNLOADS="$(DOWNLOADS)" TFBUNDLE_RECORD=$(RECORD) \
	    $(PYTEST) tests/$(@:test-%=%)

test-slurm: test-dependencies all
	TFBUNDLE_BUILD=$(BUILD) TFBUNDLE_SITE="$(SITE)" \
	    $(PYTEST) tests/cluster/test_gpu_requests.py tests/cluster/test_survey.py

test-site: test-dependencies all
	tools/site.sh "$(SITE)" apptainer lmod
	TFBUNDLE_BUILD=$(BUILD) TFBUNDLE_DOWNLOADS="$(DOWNLOADS)" TFBUNDLE_SITE="$(SITE)" \
	    $(PYTEST) tests/cluster

test-mirrors: test-dependencies all
	tools/site.sh "$(SITE)" conda devpi
	TFBUNDLE_BUILD=$(BUILD) TFBUNDLE_SITE="$(SITE)" $(PYTEST) tests/mirrors --numprocesses=2

test-dist: test-dependencies all dist
	TFBUNDLE_BUILD=$(BUILD) TFBUNDLE_DOWNLOADS="$(DOWNLOADS)" $(PYTEST) tests/dist

# This is for an x86-64 Debian. On Arm itself, `make test` needs no emulation.
test-arm: test-arm-offline test-arm-real

test-arm-offline: test-dependencies
	tools/arm/set-up.sh $(BUILD)/arm
	$(EMULATE) $(MAKE) --no-print-directory test BUILD=$(BUILD)/arm

test-arm-real: test-dependencies
	tools/arm/set-up.sh $(BUILD)/arm
	@$(MAKE) --no-print-directory dist PLATFORM=aarch64
	$(EMULATE) env TFBUNDLE_BUILD="$$(echo $(BUILD)/dist/aarch64/tfbundle-*/bin)" \
	    TFBUNDLE_DOWNLOADS="$(DOWNLOADS)" TFBUNDLE_RECORD=$(RECORD) $(PYTEST) tests/arm

bench: test-dependencies all
	tools/site.sh "$(SITE)" apptainer conda-pack pixi
	@$(MAKE) --no-print-directory $(BUILD)/decode $(BUILD)/slow-files $(BUILD)/tfbundle-no-turns
	TFBUNDLE_BUILD=$(BUILD) TFBUNDLE_DOWNLOADS="$(DOWNLOADS)" TFBUNDLE_SITE="$(SITE)" \
	    TFBUNDLE_RUNS=$(RUNS) python3 -B tests/bench.py $(ONLY)

fuzz: test-dependencies
	@$(MAKE) --no-print-directory -j$(JOBS) BUILD=$(BUILD)/fuzz CC=clang LDFLAGS=-fsanitize=fuzzer \
	    CFLAGS='-O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all' \
	    $(BUILD)/fuzz/fuzzer
	python3 -B tests/fuzz.py $(BUILD)/fuzz/fuzzer $(SECONDS) $(ONLY)

gpu-kit: all dist
	tools/gpu-check/prepare.sh $(BUILD) "$(KIT)"

# This builds nothing, because a machine with a GPU often has no network.
gpu-check:
	@test -f "$(KIT)/run.py" || { echo "$(KIT) is missing: run 'make gpu-kit' on a machine with a network, and bring that directory along" >&2; exit 1; }
	@mkdir -p $(BUILD)
	REPORT="$${REPORT:-$(BUILD)/gpu-check.txt}" python3 -B "$(KIT)/run.py"

downloads: all
	$(if $(and $(RECIPE),$(DIR)),,$(error usage: make downloads RECIPE=NAME DIR=DIRECTORY))
	python3 -B tools/downloads.py $(BUILD)/tfbundle "$$RECIPE" "$$DIR"

lint:
	tools/lint.sh '$(BUILDER_FLAGS) $(TIDY_FLAGS)'

install: all
	tools/install.sh $(BUILD)/tfbundle "$(DESTDIR)$(PREFIX)" '$(DEPS)/lib'

dist: all
	tools/dist.sh $(BUILD) $(PLATFORM)

clean:
	rm -rf $(BUILD)

$(BUILD)/tfbundle: $(BUILD)/builder/main.o
$(BUILD)/decode: $(BUILD)/tests/benchmark/decode.o
$(BUILD)/answers: $(BUILD)/tests/oracle/answers.o
$(BUILD)/tfbundle $(BUILD)/decode $(BUILD)/answers: $(OBJECTS)
	@echo "link $@"
	@$(CC) $(CFLAGS) -pthread -o $@ $^ $(LDFLAGS) $(DEPS_LDFLAGS) $(LIBS)

$(BUILD)/tfbundle-no-turns: $(BUILD)/builder/main.o $(BUILD)/tests/benchmark/no_turns.o \
    $(filter-out %/fetch/turns.o,$(OBJECTS))
	@$(CC) $(CFLAGS) -pthread -o $@ $^ $(LDFLAGS) $(DEPS_LDFLAGS) $(LIBS)

$(BUILD)/slow-files: tests/benchmark/slow_files.c
	@$(CC) $(LANGUAGE) $(CFLAGS) -o $@ $< -lfuse3

$(BUILD)/unit-tests: $(patsubst %.c,$(BUILD)/%.o,$(wildcard tests/unit/*.c)) $(OBJECTS)
	@echo "link $@"
	@$(CC) $(CFLAGS) -pthread -o $@ $^ $(LDFLAGS) $(DEPS_LDFLAGS) $(LIBS) -lcmocka

$(BUILD)/seeded-tests $(BUILD)/fuzzer: $(BUILD)/tests/fuzz/targets.o \
    $(BUILD)/runtime-check/probe/json_scan.o $(OBJECTS)
	@echo "link $@"
	@$(CC) $(CFLAGS) -pthread -o $@ $^ $(LDFLAGS) $(DEPS_LDFLAGS) $(LIBS) -lbz2
$(BUILD)/seeded-tests: $(BUILD)/tests/fuzz/seeded.o
$(BUILD)/fuzzer: $(BUILD)/tests/fuzz/libfuzzer.o

$(BUILD)/%.o: %.c
	@mkdir -p $(@D)
	@$(CC) $(BUILDER_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

$(BUILD)/embedded.o: tools/embed.sh $(EMBEDDED) recipes recipes/revisions recipes/aarch64
	@tools/embed.sh $(EMBEDDED) >$(BUILD)/embedded.c
	@$(CC) $(BUILDER_FLAGS) -c -o $@ $(BUILD)/embedded.c

$(BUILD)/runtime/launcher: $(wildcard runtime-check/launcher/*.c)
$(BUILD)/runtime/tfbundle-run: $(wildcard runtime-check/run/*.c)
$(BUILD)/runtime/program: $(wildcard runtime-check/program/*.c)
$(BUILD)/runtime/packed: $(wildcard runtime-check/packed/*.c)
$(addprefix $(BUILD)/runtime/,launcher program packed tfbundle-run): \
    $(addprefix runtime-check/common/,start_up.c prefix.c variables.c local_folder.c home.c overlay.c \
        hold.c job_note.c processes.c watcher.c)
# A probe finds libraries as its bundle's Python does. The one that `tfbundle check` carries is given
# a bundle's lib/ as the descriptor that workflows/check.c names.
$(BUILD)/runtime/tfbundle-check $(BUILD)/runtime/host-check: $(wildcard runtime-check/probe/*.c) $(SHARED)
$(BUILD)/runtime/tfbundle-check: RUNTIME_LINK += -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../lib'
$(BUILD)/runtime/host-check: RUNTIME_LINK += -Wl,--disable-new-dtags,-rpath,/proc/self/fd/61
$(BUILD)/runtime/engine: $(wildcard runtime-check/engine/*.c) runtime-check/common/versions.c
$(BUILD)/runtime/engine: RUNTIME_LINK += -l:libpthread.so.0 -Wl,--disable-new-dtags,-rpath,'$$ORIGIN/../../../lib'
$(BUILD)/runtime/read-ahead: runtime-check/read-ahead/read_ahead.c
$(BUILD)/runtime/read-ahead: RUNTIME_LINK += -l:libpthread.so.0
$(filter-out %.so,$(RUNTIME)): $(RUNTIME_COMMON)
	@mkdir -p $(@D)
	@$(CC) $(RUNTIME_FLAGS) -o $@ $(filter %.c,$^) $(RUNTIME_LINK)

$(BUILD)/runtime/no-device.so: $(wildcard runtime-check/no-device/*)
	@mkdir -p $(@D)
	@$(CC) $(RUNTIME_FLAGS) -s -shared -nostdlib -Wl,-soname,libcuda.so.1 -o $@ $(filter %.c,$^)

$(BUILD)/runtime/hdf5-locks.so: runtime-check/hdf5-locks/hdf5_locks.c
	@mkdir -p $(@D)
	@$(CC) $(RUNTIME_FLAGS) -s -shared -o $@ $<

$(BUILD)/runtime/checked-reads.so: runtime-check/checked-reads/checked_reads.c runtime-check/common/packed.h
	@mkdir -p $(@D)
	@$(CC) $(RUNTIME_FLAGS) -s -shared -o $@ $< -Wl,--no-as-needed -l:libdl.so.2

# An empty library that depends on libcuda.so.1. no-device.so lends it that name.
$(BUILD)/runtime/driver-alias.so: $(BUILD)/runtime/no-device.so
	@$(CC) -s -shared -nostdlib -Wl,-soname,libcuda.so,-z,noexecstack,--no-as-needed -o $@ $<

-include $(OBJECTS:.o=.d) $(BUILD)/builder/main.d $(wildcard $(BUILD)/tests/*/*.d $(BUILD)/runtime-check/probe/*.d)
