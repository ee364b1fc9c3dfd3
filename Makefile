# Each target does all of its own set-up. It needs a C++20 compiler, Python 3.11 or later, and for
# the GPU back end nvcc on the PATH.
#
#   make demo [FILE=table.parquet]   filter, gather and group real input
#   make test                        the C++ and Python tests, on every back end of this machine
#   make bench [CASES=...]           time the C++ API; `make bench-python` adds pyarrow and Polars
#   make report                      rewrite the figures of docs/performance.md from bench/results
#   make lint                        formatting, static analysis, types and layers
#   make format
#   make dist                        the sdist and the release wheel, in dist/
#
# UNITY=OFF compiles file by file, which is slower from clean and quicker after an edit.

PYTHON ?= python3
BUILD ?= build
JOBS ?= $(shell nproc)
UNITY ?= ON

BIN := $(CURDIR)/.venv/bin
VENV := .venv/installed

CXX_FILES = $(shell find include src python tests bench examples -name '*.[ch]pp')

.PHONY: demo test test-release test-emulated bench bench-python report lint format dist clean release googletest java

# Targets share build folders, and each already uses every core.
.NOTPARALLEL:

demo: release
	@$(BIN)/python examples/demo.py $(if $(FILE),"$(FILE)")

test: test-release test-emulated

test-release: $(VENV) googletest java
	$(call configure,release,ON)
	$(call build,release,all)
	$(call run_tests,release,,tests/jobs)

# Python is not built with ASan, so the runtime must be loaded first. Its own leaks are not ours.
test-emulated: $(VENV) googletest
	$(call configure,emulated,ON)
	$(call build,emulated,steppe_tests python_package)
	$(call run_tests,emulated,ASAN_OPTIONS=detect_leaks=0 LD_PRELOAD="$(SANITIZER_RUNTIME)")

bench: $(VENV)
	$(call configure,release,OFF)
	$(call build,release,steppe_bench)
	$(BUILD)/release/bench/steppe_bench --out $(BENCH_RESULTS) $(CASES)

report: $(VENV)
	$(BIN)/python bench/report.py

bench-python: release
	$(BIN)/python bench/compare.py $(CASES)

# clang-tidy reads kernels as the emulated build does, and the other accelerators' host code as the
# release build does. It needs each file by itself, so it has build folders of its own.
lint: $(VENV) googletest
	$(call configure,lint-release,ON)
	$(call configure,lint-emulated,ON)
	$(BIN)/python .ci/check_layers.py
	$(BIN)/ruff format --check
	$(BIN)/ruff check
	$(BIN)/mypy --strict python/steppe tools
	@$(BIN)/clang-format --dry-run --Werror $(CXX_FILES)
	$(call tidy,lint-emulated,'$(CURDIR)/(src|python|bench|examples)/')
	$(call tidy,lint-emulated,-checks='$(TEST_CHECKS)' '$(CURDIR)/tests/')
	$(call tidy,lint-release,'$(CURDIR)/src/exec/(cuda|none)/')

format: $(VENV)
	$(BIN)/ruff check --select I --fix
	$(BIN)/ruff format
	@$(BIN)/clang-format -i $(CXX_FILES)

# auditwheel adds the OpenMP runtime to the wheel, and names the oldest Linux that can run it.
dist: $(VENV)
	$(BIN)/pip install --quiet --disable-pip-version-check auditwheel build patchelf
	rm -rf $(BUILD)/dist
	CUDAARCHS='80-real;90-real;100-real;120' $(BIN)/python -m build --outdir $(BUILD)/dist \
	  -Ccmake.define.STEPPE_ACCELERATOR=cuda
	PATH=$(BIN):$$PATH auditwheel repair --wheel-dir dist $(BUILD)/dist/*.whl
	cp $(BUILD)/dist/*.tar.gz dist

clean:
	rm -rf $(BUILD)

# The library and the module, which .venv's Python can then import.
release: $(VENV)
	$(call configure,release,OFF)
	$(call build,release,python/all)

# Root can have the system's package. Failing that, CMake downloads and compiles it for each build.
googletest:
	@-echo '#include <gmock/gmock.h>' | $(CXX) -std=c++20 -E -x c++ - >/dev/null 2>&1 || \
	  [ $$(id -u) != 0 ] || { apt-get update -qq && apt-get install -qq -y libgmock-dev; }

# For the tests that start Spark.
java:
	@-command -v java >/dev/null || [ $$(id -u) != 0 ] || \
	  { apt-get update -qq && apt-get install -qq -y default-jre-headless; }

# The package itself is not installed, which would compile it a second time: a .pth file points to
# the release build.
$(VENV): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/python -c "$(PRINT_REQUIREMENTS)" > .venv/requirements.txt
	$(BIN)/pip install --quiet --disable-pip-version-check -r .venv/requirements.txt
	cd .venv/lib/python*/site-packages && echo $(abspath $(BUILD))/release/python > steppe.pth
	touch $@

emulated_OPTIONS = -DSTEPPE_ACCELERATOR=emulated -DSTEPPE_SHRINK_TILES=ON -DSTEPPE_SANITIZE=ON \
  -DCMAKE_BUILD_TYPE=Sanitize -DCMAKE_CXX_FLAGS_SANITIZE="-Og -g1"
lint-emulated_OPTIONS = $(emulated_OPTIONS) -DSTEPPE_UNITY=OFF
lint-release_OPTIONS = -DSTEPPE_UNITY=OFF

# The second argument turns the tests on or off. That recompiles nothing.
configure = $(BIN)/cmake -S . -B $(BUILD)/$(1) -G Ninja -DCMAKE_MAKE_PROGRAM=$(BIN)/ninja \
  --log-level=WARNING -DPython_EXECUTABLE=$(BIN)/python -DSTEPPE_BUILD_PYTHON=ON \
  -DSTEPPE_BUILD_BENCH=ON -DSTEPPE_BUILD_TESTS=$(2) -DSTEPPE_UNITY=$(UNITY) $($(1)_OPTIONS)

# Only an H100's results are kept in the tree.
GPU = $(if $(filter cpu,$(CASES)),,$(shell command -v nvcc >/dev/null && \
  names=$$(nvidia-smi --query-gpu=name --format=csv,noheader 2>/dev/null) && \
  echo "$$names" | head -n 1 | tr A-Z a-z | tr -cs 'a-z0-9\n' -))
BENCH_RESULTS = $(if $(findstring h100,$(GPU)),bench/results/h100.csv,$(BUILD)/$(or $(GPU),cpu).csv)

# The mistakes that would let a test pass and prove nothing.
TEST_CHECKS = -*,bugprone-branch-clone,bugprone-dangling-handle,bugprone-unused-raii,bugprone-use-after-move,misc-redundant-expression

PRINT_REQUIREMENTS = import tomllib; toml = tomllib.load(open('pyproject.toml', 'rb')); \
  print(*toml['build-system']['requires'], *toml['project']['optional-dependencies']['dev'], sep='\n')

SANITIZER_RUNTIME = $(foreach library,libasan.so libstdc++.so,$(shell $(CXX) -print-file-name=$(library)))

build = $(BIN)/ninja -C $(BUILD)/$(1) -j $(JOBS) $(2)

# The compiler's own folder has the OpenMP and sanitizer headers, which clang-tidy's wheel lacks.
tidy = PATH=$(BIN):$$PATH run-clang-tidy.py -quiet -hide-progress -j $(JOBS) -p $(BUILD)/$(1) \
  -extra-arg=-idirafter$(shell $(CXX) -print-file-name=include) $(2)

# The suites spend most of their time on one thread, so they run side by side. The arguments are the
# build, Python's environment and any further tests.
define run_tests
$(BUILD)/$(1)/tests/steppe_tests --gtest_brief=1 & \
  PYTHONPATH=$(abspath $(BUILD))/$(1)/python $(2) $(BIN)/python -m pytest -q --capture=sys tests/python $(3); \
  failed=$$?; wait $$! && exit $$failed
endef
