# A front for CMake. Each target first installs what it needs: see docs/install.md.

SHELL := bash
BUILD ?= build
PREFIX ?= /usr/local
SANITIZE ?= OFF

# Paths reach recipes through the environment, unexpanded, so that any character in them is text.
override MODEL := $(value MODEL)
override PREFIX := $(value PREFIX)
export MODEL PREFIX
unexport ARGS
MAKEOVERRIDES :=
MAKEFLAGS += --no-print-directory

# $(call configure,GROUPS,TESTS). The libraries are looked up afresh, since set-up may add some.
configure = found=$$(scripts/setup.sh build $1) && eval "$$found" && \
	cmake -S . -B $(BUILD) --log-level=WARNING -U '__pkg_config_checked_*' -U 'pkgcfg_lib_*' \
	  -DPython3_EXECUTABLE="$$ROPETUNE_BUILD_PYTHON" -DROPETUNE_TESTS=$2 \
	  -DROPETUNE_BENCH=$(if $(filter bench,$1),ON,OFF) \
	  -DROPETUNE_SANITIZE=$(SANITIZE) -DCMAKE_RULE_MESSAGES=OFF -DCMAKE_TARGET_MESSAGES=OFF >/dev/null
compile = cmake --build $(BUILD) --parallel "$$(nproc)" >&2

.PHONY: all tune bench test test-slow test-engines bench-engines lint format install package clean
.NOTPARALLEL:

all:
	@$(call configure,,OFF) && $(compile)

tune:
	@$(call configure,,OFF) && $(compile) && \
	exec $(BUILD)/ropetune tune $${MODEL:+"$$MODEL"} $(value ARGS)

# A peer that cannot be installed is reported as missing. `make bench PEERS=` installs none.
PEERS ?= ggml onnxruntime openvino pytorch
bench:
	@for peer in $(PEERS); do scripts/peer.sh $$peer >/dev/null || true; done
	@$(call configure,bench,OFF) && $(compile) && exec $(BUILD)/bench/ropetune-bench $(value ARGS)

test-slow: export PYTEST_ADDOPTS += -m 'slow and not matrix'
test test-slow:
	@$(call configure,test,ON) && $(compile) && \
	cd $(BUILD) && ctest --verbose --no-tests=error $(value ARGS)

test-engines bench-engines:
	@$(call configure,,OFF) && $(compile) && \
	exec scripts/engines.sh $(@:-engines=) $(BUILD) $(value ARGS)

lint:
	@$(call configure,lint,ON) && scripts/lint.sh check $(BUILD) $(value ARGS)

format:
	@$(call configure,lint,ON) && scripts/lint.sh format $(BUILD) $(value ARGS)

install:
	@$(call configure,,OFF) && $(compile) && \
	cmake --install $(BUILD) --prefix "$$PREFIX" >/dev/null && echo "installed $$PREFIX/bin/ropetune"

package:
	@$(call configure,$(if $(findstring DEB,$(value ARGS)),deb),OFF) && $(compile) && cd $(BUILD) && cpack $(value ARGS)

clean:
	rm -rf $(BUILD)
