site_name: Eigenvote
strict: true
use_directory_urls: false
exclude_docs: |
  *.py
  __pycache__/
theme:
  name: readthedocs
  highlightjs: false
extra_css: [style.css]
hooks: [docs/tools/maths.py]
validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn
markdown_extensions:
  - pymdownx.arithmatex: { generic: true }
  - pymdownx.highlight: { noclasses: true, pygments_style: default }
  - pymdownx.superfences
  - tables
  - toc: { permalink: true }
nav:
  - index.md
  - Using it:
      - choosing.md
      - your-data.md
      - interface.md
      - command.md
      - evaluation.md
      - performance.md
      - accelerators.md
  - The papers:
      - dahyot.md
      - hu.md
      - proposals.md
      - defaults.md
      - equations.md
      - errata.md
      - claims.md
  - Inside:
      - verify.md
      - model-format.md
      - architecture.md
