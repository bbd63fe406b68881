site_name: manyview
site_description: One formula for several related datasets
use_directory_urls: false # so that the site can be read from disk

theme:
  name: material
  font: false # load nothing from other hosts
  features:
    - content.code.copy
    - navigation.footer
    - navigation.sections

nav:
  - Home: index.md
  - Start:
      - Tutorial: tutorial.md
  - How-to:
      - Run a study: workflow.md
      - Run on a cluster: cluster.md
      - Use or add an engine: engines.md
  - Reference:
      - Commands: fit.md
      - Data: data.md
      - Configuration: configuration.md
      - The report: report.md
  - Explanation:
      - The native engine: native.md
      - The 2025 study: method.md
      - The 2018 study: regression.md
      - Architecture: architecture.md
  - Results:
      - Reference run: reference.md
      - Worst view, mean or median?: aggregation.md
      - Gallery: gallery.md
      - Benchmarks: benchmarks.md

# Tables that the workflow wrote. The reference run's page links to them.
not_in_nav: /reference/*.md

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - attr_list
  - def_list
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            heading_level: 3
            members_order: source
            show_bases: false
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            separate_signature: true
