PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
DEVSTACK := $(BIN)/python -m devstack
SEED := 9
DOCUMENTS := 3000
PAGES := 10000
SUBMISSIONS := 2500
CORPUS := build/bench/seed-$(SEED)-$(DOCUMENTS)
SERVICES := $(notdir $(wildcard services/*))
REPOSITORY := localhost/awbflow
TAG := $(shell sed -n 's/^version = "\(.*\)"/\1/p' pyproject.toml)
BUNDLE := dist/awbflow-$(TAG).tar
RELEASE_KEY = $$(cat dist/release-key.pub)
TRAIN := PYTHONPATH=core build/train/venv/bin/python -m training
# Tests start hundreds of processes, and where Python may not write bytecode each would compile all that it imports.
# There are more workers than cores, since a test often waits.
PYTEST := PYTHONDONTWRITEBYTECODE= $(BIN)/python -m pytest
WORKERS := 3
COMPILE := $(BIN)/uv pip compile --quiet --universal --python-version 3.11 --no-annotate \
	--custom-compile-command "make lock"

.DEFAULT_GOAL := help
.PHONY: help env demo test test-fast test-long lint lock schemas train calibrator up down servers samples
.PHONY: bench-accuracy bench-speed bench-memory bench-upload bench-list bench-amendments bench-screening
.PHONY: bench-office bench-desk bench-forwarders bench-stacks bench-marks bench-photos
.PHONY: bench-list-change bench-idle
.PHONY: bench-print-queue bench-workbook
.PHONY: models bundle check-bundle
.PHONY: images chart-schema alerts check-ops chaos bench
.PHONY: bench-batch bench-fidelity bench-replay bench-console bench-differences bench-encryption bench-flood bench-snapshot bench-transcripts
.NOTPARALLEL:

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-18s %s\n", $$1, $$2 }' Makefile

env: $(INSTALLED) ## Create .venv with the pinned dependencies and the project

demo: samples ## Draw sample documents and run them through the embedded pipeline
	rm -rf build/demo/out
	$(BIN)/awbflow run build/demo/documents --awbs build/demo/awbs.xlsx --out build/demo/out

test: $(INSTALLED) ## Install the test servers while linting, then run the tests
	$(DEVSTACK) install & installing=$$!; $(MAKE) lint; linted=$$?; wait $$installing && exit $$linted
	$(PYTEST) -n $(WORKERS) --dist worksteal -m "not long"

test-fast: $(INSTALLED) ## Run the tests that need no server, browser or model, and start no program
	$(PYTEST) -n $(WORKERS) --dist worksteal -m "not (long or cluster or browser or model or process)"

test-long: servers ## Run the slow tests that `make test` leaves out
	$(PYTEST) -m long

lint: $(INSTALLED) ## Check style, types and import rules
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

lock: $(BIN)/uv ## Pin the dependencies in pyproject.toml into requirements/
	$(COMPILE) pyproject.toml -o requirements/runtime.txt
	$(COMPILE) pyproject.toml --group dev -c requirements/runtime.txt -o requirements/dev.txt
	$(COMPILE) pyproject.toml --group train -c requirements/runtime.txt -o requirements/train.txt
	$(COMPILE) --group bundle -o requirements/bundle.txt
	for name in $(SERVICES); do \
		$(COMPILE) --group service-$$name -c requirements/runtime.txt -o requirements/services/$$name.txt || exit; \
	done

images: $(if $(SIGNING_KEY),$(INSTALLED)) ## Build each service's image, as REPOSITORY/SERVICE:TAG; SIGNING_KEY=file:... signs
	rm -rf build/manifest && mkdir -p build/manifest
	$(if $(SIGNING_KEY),$(BIN)/awbflow manifest make --key "$(SIGNING_KEY)" --requirements requirements/runtime.txt > build/manifest/manifest.json)
	for name in $(SERVICES); do \
		docker build --build-arg SERVICE=$$name --build-context manifest=build/manifest \
			--tag "$(REPOSITORY)/$$name:$(TAG)" . || exit; \
	done

bundle: $(INSTALLED) ## Build the offline bundle in dist/, signed by SIGNING_KEY=file:... or else by a throwaway key
	$(BIN)/python -m ops.bundle $(BUNDLE) $(if $(SIGNING_KEY),--key "$(SIGNING_KEY)")

check-bundle: ## Install only that bundle, with no network; verify it, and run the demo and the release gates
	unshare --map-root-user --net $(PYTHON) -I ops/bundle/check.py $(BUNDLE) "$(RELEASE_KEY)"

models: $(INSTALLED) ## Record the hashes of the models and the calibrator, after a change that is meant
	$(BIN)/python -m ops.bundle.models

chart-schema: $(INSTALLED) ## Generate the chart's values.schema.json
	$(BIN)/python -m ops.chart

schemas: $(INSTALLED) ## Record changed Avro schemas in schemas/history/
	$(BIN)/python -m devstack.schemas

train: $(INSTALLED) ## Train the line finder and the spotter afresh (half an hour, 5 GB of PyTorch)
	$(BIN)/uv venv --quiet --allow-existing build/train/venv
	$(BIN)/uv pip install --quiet --python build/train/venv -r requirements/train.txt
	$(TRAIN) draw build/train/shards
	$(TRAIN) finder build/train/shards & finder=$$!; $(TRAIN) spotter build/train/shards && wait $$finder
	$(MAKE) models

calibrator: ## Fit the shipped calibrator afresh, on 1,500 drawn documents
	$(MAKE) fit-calibrator SEED=701 DOCUMENTS=1500

# evaluate exits with 1 when a gate fails, which is no reason not to fit.
.PHONY: fit-calibrator
fit-calibrator: $(CORPUS)/identify.csv
	$(BIN)/awbflow evaluate $(CORPUS) --json > $(CORPUS)/evaluation.json || test $$? = 1
	$(BIN)/python -m benchmarks.calibrator $(CORPUS)/evaluation.json core/awbflow/calibrator.json --seed $(SEED)
	$(MAKE) models

up: servers samples ## Start the servers and the services in the background, on loopback
	@$(DEVSTACK) up

down: $(INSTALLED) ## Stop what `make up` started, and keep its data
	@$(DEVSTACK) down

alerts: $(INSTALLED) ## Generate the chart's Prometheus rules and Grafana dashboards
	$(BIN)/python -m ops.monitoring

check-ops: servers ## Check the chart on an API server, the alerts, the dashboards and each service's dependencies
	$(BIN)/python -m pytest ops/checks

chaos: servers ## Send SUBMISSIONS files while services and servers are killed, frozen and cut off, and check a ledger
	$(BIN)/python -m ops.chaos --seed $(SEED) --submissions $(SUBMISSIONS)

bench: servers ## Measure the cluster form: CPU for each stage, latency, scaling and memory
	$(BIN)/python -m benchmarks.cluster

bench-encryption: servers ## Measure the CPU that encryption adds to that
	$(BIN)/python -m benchmarks.cluster.encryption

bench-flood: servers ## Flood one site, and time another site's files and urgent ones beside their idle times
	$(BIN)/python -m benchmarks.cluster.flood

bench-accuracy: $(CORPUS)/identify.csv ## Count right, held and wrong filings in 3,000 drawn documents
	$(BIN)/python -m benchmarks.accuracy $(CORPUS)

bench-desk: $(INSTALLED) ## Count misfiled, lost and filed pages among 10,000 in packets, stacks, mails and ZIP files
	$(BIN)/python -m benchmarks.desk build/bench/desk-$(SEED) --seed $(SEED) --pages $(PAGES)

bench-forwarders: $(INSTALLED) ## Count misfiled and filed pages among a forwarder's house and master papers
	$(BIN)/python -m benchmarks.forwarders build/bench/forwarders-$(SEED) --seed $(SEED)

bench-marks: $(INSTALLED) ## Count the blank pages, corrected numbers and covers that are missed or wrongly seen
	$(BIN)/python -m benchmarks.marks --seed $(SEED)

bench-photos: $(INSTALLED) ## Count right, held and wrong filings in parcel photos, or those of AGAINST=another/awbflow
	$(BIN)/python -m benchmarks.photos build/bench/photos-$(SEED) --seed $(SEED) $(if $(AGAINST),--against "$(AGAINST)")

bench-stacks: $(INSTALLED) ## Compare the CPU of stacks of 50 and 500 pages, and of a page with AGAINST=another/awbflow
	$(BIN)/python -m benchmarks.desk.cost $(if $(AGAINST),--against "$(AGAINST)")

bench-speed: $(CORPUS)/identify.csv ## Time a page on one core, beside whole-page RapidOCR and Tesseract
	$(BIN)/python -m benchmarks.speed $(CORPUS)

bench-memory: $(INSTALLED) ## Measure peak memory on a 50-page and a 500-page scan
	$(BIN)/python -m benchmarks.memory

bench-office: $(INSTALLED) ## Time small and long Office files, and refusing one that is too long
	$(BIN)/python -m benchmarks.office

bench-upload: $(INSTALLED) ## Measure the server's memory on a small and a 200 MB upload
	$(BIN)/python -m benchmarks.upload

bench-list: servers ## Time importing 70,000 and 700,000 numbers into SQLite and PostgreSQL
	$(BIN)/python -m benchmarks.list_import

bench-list-change: servers ## Measure the work that a change to the list causes among 45,000 open cases
	$(BIN)/python -m benchmarks.list_change

bench-idle: servers ## Measure the CPU, queries and threads of ingress with 200 idle sites
	$(BIN)/python -m benchmarks.idle_sites

bench-amendments: $(INSTALLED) ## Count lost pages among amendments, and rescans caught
	$(BIN)/python -m benchmarks.amendments --seed $(SEED)

bench-differences: $(INSTALLED) ## Count the changed figures that the console marks, and its wrong marks
	$(BIN)/python -m benchmarks.differences --seed $(SEED)

bench-transcripts: $(INSTALLED) ## Count the words that a transcript finds on scans, beside Tesseract
	$(BIN)/python -m benchmarks.transcripts --seed $(SEED)

bench-screening: $(INSTALLED) ## Time screening a first page, 10 pages against 10, and 100 against 100
	$(BIN)/python -m benchmarks.first_filing
	$(BIN)/python -m benchmarks.screening --seed $(SEED)

bench-batch: $(INSTALLED) ## Time a 48-page batch and its TIFF, beside pdfunite, pdftoppm and tiffcp
	$(BIN)/python -m benchmarks.batch

bench-print-queue: servers ## Count the files a second that one site can batch, with none and with 80,000 waiting
	$(BIN)/python -m benchmarks.print_queue

bench-workbook: servers ## Time the day's workbook at 32,000 and 320,000 rows, and deliveries meanwhile
	$(BIN)/python -m benchmarks.workbook

bench-fidelity: $(INSTALLED) ## Compare each file in FOLDER=... with its pages in a batch, by pixels
	$(BIN)/python -m benchmarks.fidelity "$(or $(FOLDER),$(error name the documents with FOLDER=...))"

bench-snapshot: servers ## Time publishing and the polls after 100,000 events, with and without an open snapshot
	$(BIN)/python -m benchmarks.open_snapshot

bench-replay: servers ## Time a cached replay beside the first pass, and live latency while replays run
	$(BIN)/python -m benchmarks.replay

bench-console: servers ## Time the console's pages with a million submissions and 45,000 open cases
	$(BIN)/python -m benchmarks.console $(if $(KEEP),--keep "$(KEEP)")

$(CORPUS)/identify.csv: $(wildcard benchmarks/*.py benchmarks/*/*.py) | $(INSTALLED)
	rm -rf $(@D)/identify $@
	$(BIN)/python -m benchmarks.corpus $(@D) --seed $(SEED) --documents $(DOCUMENTS)

servers: $(INSTALLED)
	$(DEVSTACK) install

samples: $(INSTALLED)
	$(DEVSTACK) draw

$(BIN)/uv:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Python 3.11 or newer is needed: name it with PYTHON=...")'
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check "$$(grep '^uv==' requirements/dev.txt)"

$(INSTALLED): requirements/dev.txt pyproject.toml | $(BIN)/uv
	$(BIN)/uv pip install --quiet --python $(BIN)/python --compile-bytecode -r requirements/dev.txt
	$(BIN)/uv pip install --quiet --python $(BIN)/python --no-deps --editable .
	@touch $@
