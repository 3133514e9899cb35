site_name: robust_svar
site_description: Convex estimators for multivariate time series with outliers
theme:
  name: readthedocs
  highlightjs: false  # it would be fetched from another site
markdown_extensions:
  - tables
  - pymdownx.superfences
  - pymdownx.highlight:
      noclasses: true
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            inherited_members: true
            merge_init_into_class: true
            filters: ["!^_"]
            docstring_options:
              warnings: false
nav:
  - index.md
  - tutorial.md
  - Estimators:
      - sparse-var.md
      - default.md
      - cleaning.md
      - penalties.md
      - analysis.md
      - structural.md
      - scenarios.md
      - regression.md
      - forecasters.md
  - Data:
      - files.md
      - transforms.md
      - recordings.md
      - fleets.md
      - saving.md
      - command-line.md
  - Comparing and teaching:
      - comparing.md
      - studies.md
      - lessons.md
      - solvers.md
      - extending.md
  - Benchmarks:
      - benchmarks/index.md
      - benchmarks/real-series.md
      - benchmarks/paper.md
      - benchmarks/cleaning.md
      - benchmarks/speed.md
      - benchmarks/terms.md
      - benchmarks/analysis.md
      - benchmarks/structural.md
      - benchmarks/regression.md
      - benchmarks/forecasters.md
      - benchmarks/studies.md
      - benchmarks/files.md
  - api.md
  - architecture.md
  - development.md
validation:
  omitted_files: warn
  anchors: warn
