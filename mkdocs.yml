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
      - your-data.md
      - command.md
      - evaluation.md
  - The papers:
      - dahyot.md
      - hu.md
      - proposals.md
      - equations.md
      - errata.md
  - Inside:
      - verify.md
      - architecture.md
