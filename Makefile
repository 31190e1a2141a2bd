.PHONY: demo test test-python test-firefox test-installs test-drivers test-f16 test-hub test-mpi test-neon check-targets registers fuzz lint lint-rust lint-scripts bench compare gpu-pack setup vulkan

# Keeps Mesa quiet on a machine without a desktop, as src/main.rs does for the binary.
export WAYLAND_DISPLAY ?= /nonexistent
# The Python package takes Python's symbols from the process that loads it.
export PYO3_BUILD_EXTENSION_MODULE := 1
# Incremental compilation only slows a clean build, which is what these targets mostly do.
export CARGO_INCREMENTAL ?= 0
# The linters, and what the tests of the Python package need.
VENV := target/python
BURN := --manifest-path benches/peers/burn/Cargo.toml
# One that has the packages of benches/peers/requirements.txt.
PEER_PYTHON ?= target/peers/bin/python
# For tests that compile scant again, and spend less time in it than optimising it would take.
UNOPTIMISED := --config profile.dev.package.scant.opt-level=0
# With the Python package beside it, so that all targets share one build of each dependency.
ALL := --locked --workspace
TESTS := --lib --test kernels --test cli --test readers --test library --example custom_objective --example custom_op
PAGE_TESTS := node --test --test-concurrency=1 tests/page/*.test.js
# Runs two commands at once, and fails if either does. The first is one that would leave cores idle on its own.
BESIDE = ($1) & first=$$!; ($2); second=$$?; wait $$first && exit $$second

demo: setup
	cargo run --release --locked -- demo

# These targets all compile their tests unoptimised, and so share one build of the library.
test test-python test-firefox test-drivers test-f16 test-hub registers: export RUSTC_WORKSPACE_WRAPPER := $(CURDIR)/scripts/unoptimised_tests.sh

test: vulkan
	@scripts/setup.sh browser && scripts/setup.sh linters && scripts/setup.sh node
	$(call BESIDE, $(MAKE) lint-scripts, $(MAKE) lint-rust && cargo test $(ALL) $(TESTS) --no-run)
	cargo test $(ALL) $(TESTS)
	$(call BESIDE, $(PAGE_TESTS), cargo test $(ALL) --doc && $(MAKE) test-python)

# The labeling page's tests once more, in Firefox.
test-firefox: node_modules/.package-lock.json
	@scripts/setup.sh firefox
	cargo build $(ALL) --bin scant --test cli
	PAGE_BROWSER=firefox $(PAGE_TESTS)

# Naming a test makes cargo build the library with the features that the tests gave it, and so not again.
test-python: $(VENV)/installed
	cargo build $(ALL) --lib --test cli
	cp target/debug/lib_native.$(if $(filter Darwin,$(shell uname)),dylib,so) python/scant/_native.abi3.so
	PYTHONPATH=python $(VENV)/bin/pytest --quiet --numprocesses 2 $(PYTEST_FLAGS)

# Installs scant in each of the four ways, into fresh folders outside the checkout, and runs the main job after each.
test-installs: setup
	scripts/test_installs.sh

# The tests of WGSL on the two other software drivers, and under Khronos's validation layer.
test-drivers: WGSL_TESTS := cargo test $(ALL) --test kernels -- --skip native:: --skip shaders::
test-drivers: vulkan
	@scripts/setup.sh browser
	scripts/with_swiftshader.sh $(WGSL_TESTS)
	scripts/with_mesa26.sh $(WGSL_TESTS)
	scripts/with_swiftshader.sh scripts/with_validation.sh $(WGSL_TESTS) --skip catalogue::every_ --skip accuracy::

# On Mesa 26's lavapipe, which has cooperative matrices. On a GPU that has them: cargo test --test f16
test-f16: vulkan
	scripts/with_mesa26.sh cargo test $(ALL) --test f16

# Downloads two ResNets and ten transformers, 4 GB, into an empty cache.
test-hub: vulkan
	rm -rf target/hub
	HF_HUB_CACHE=target/hub cargo test $(ALL) --test hub -- --nocapture

test-mpi: vulkan
	@scripts/setup.sh mpi
	cargo clippy $(ALL) --features mpi --lib --test mpi -- -D warnings
	cargo test $(ALL) --features mpi --test mpi $(UNOPTIMISED) -- --test-threads 1

# The native back end's catalogue and golden cases, built for 64-bit Arm and run under qemu-user.
test-neon:
	@scripts/setup.sh arm
	scripts/for_arm.sh test --locked --test kernels -- native::
	scripts/for_arm.sh test --locked --lib $(UNOPTIMISED) -- simd:: threads::

check-targets: setup
	scripts/check_targets.sh

registers: vulkan
	cargo build $(ALL) --example registers
	scripts/for_amd_cards.sh target/debug/examples/registers

# The property tests of the parsers that are ours, on many more cases, from a new seed.
fuzz: export PROPTEST_RNG_SEED ?= $(shell date +%s)
fuzz: setup
	@echo "PROPTEST_RNG_SEED=$(PROPTEST_RNG_SEED)"
	PROPTEST_CASES=10000 cargo test $(ALL) --lib model::damage_tests
	PROPTEST_CASES=1000000 cargo test $(ALL) --test readers -- any_idx_header damaged_files

lint: lint-rust lint-scripts

lint-rust:
	@scripts/setup.sh linters
	cargo fmt --check --all
	cargo fmt --check $(BURN)
	cargo clippy $(ALL) --all-targets --test f16 --test hub -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc $(ALL) --no-deps

lint-scripts: $(VENV)/installed node_modules/.package-lock.json
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy scripts benches python/scant
	npx eslint --max-warnings 0
	npx tsc

bench: vulkan
	cargo bench --locked

compare: vulkan $(PEER_PYTHON)
	cargo build --release --locked
	cargo build --release --locked $(BURN)
	$(PEER_PYTHON) benches/peers/compare.py target/release/scant --burn benches/peers/burn/target/release/burn-peer

# All that a GPU machine without a network or a compiler needs. BINARY= names a build to pack in place of a new one.
gpu-pack: vulkan
	$(if $(BINARY),,cargo build --release --locked)
	scripts/gpu_pack/pack.sh $(or $(BINARY),target/release/scant) target

target/peers/bin/python:
	@scripts/setup.sh linters
	@echo "Installing PyTorch, GPyTorch and transformers into target/peers"
	python3 -m venv target/peers
	target/peers/bin/pip install --quiet -r benches/peers/requirements.txt || { rm -r target/peers; exit 1; }

setup:
	@scripts/setup.sh

vulkan:
	@scripts/setup.sh vulkan

node_modules/.package-lock.json: package-lock.json
	@scripts/setup.sh node
	@echo "Installing ESLint, TypeScript and Playwright's driver into node_modules"
	npm ci --silent --ignore-scripts --no-audit --no-fund

$(VENV)/installed: scripts/requirements.txt
	@scripts/setup.sh linters
	@echo "Installing ruff, mypy, pytest and the libraries of data frames into $(VENV)"
	python3 -m venv $(VENV)
	$(VENV)/bin/pip install --quiet --disable-pip-version-check --no-compile -r $<
	touch $@
