# Read by docs/site/build, which first gathers the pages.
site_name: saltus
docs_dir: ../../build/manual/pages
site_dir: ../../build/manual/site
use_directory_urls: false
not_in_nav: examples/*/README.md
validation: { anchors: warn, omitted_files: info }

theme:
  name: material
  font: false
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]

markdown_extensions:
  - pymdownx.superfences
  - toc: { permalink: true }

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [../../sdk/python]
          options:
            show_root_heading: true
            show_source: false
            show_signature_annotations: true
            show_if_no_docstring: true
            show_attribute_values: false
            members_order: source
  - mkdoxy:
      save-api: build/manual/doxygen
      projects:
        cpp:
          src-dirs: framework/include sdk/include
          full-doc: true
          doxy-cfg:
            EXCLUDE_PATTERNS: "*/detail/*"
            EXCLUDE_SYMBOLS: detail
            EXTRACT_ALL: true
            MACRO_EXPANSION: true
            PREDEFINED: SALTUS_API=
            QUIET: true
            JAVADOC_AUTOBRIEF: true
            STRIP_FROM_PATH: framework/include sdk/include
            # A header's opening comment is its documentation, and a grid's axes are no link.
            INPUT_FILTER: >-
              "sed -E '1,/^#pragma once/{s|^//|///|;s|^#pragma once|/// @file|};s|[[]y[]][[]x[]]|`&`|'"

nav:
  - Overview: README.md
  - Tutorials:
      - Installing: docs/install.md
      - docs/first_gradient.md
      - docs/own_robot.md
      - A gait: docs/gait.md
      - docs/identification.md
      - A policy, and Python: docs/python.md
      - Your own contact law: docs/plugins.md
      - examples/README.md
  - Reference:
      - docs/scenes.md
      - docs/commands.md
      - docs/files.md
      - docs/limits.md
      - docs/contact.md
      - docs/laws.md
      - docs/gradients.md
      - docs/audit.md
      - docs/optimizing.md
      - docs/fitting.md
      - docs/parallel.md
  - Models:
      - docs/robots.md
      - docs/arms.md
      - docs/shapes.md
      - docs/springs.md
      - docs/fluid.md
      - docs/learning.md
  - API:
      - python_api.md
      - docs/sdk.md
      - C++ headers: cpp/files.md
      - C++ classes: cpp/annotated.md
      - C++ functions: cpp/namespacesaltus.md
      - docs/compatibility.md
  - Inside:
      - docs/computation.md
      - docs/paper.md
      - docs/performance.md
      - docs/architecture.md
      - CONTRIBUTING.md
      - CHANGELOG.md
