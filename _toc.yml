# Each notebook names its own part in its header; the build adds it there.
format: jb-book
root: book/index
parts:
  - caption: Findings
  - caption: Foundations
  - caption: Five papers
  - caption: In practice
  - caption: Manual
    chapters:
      - file: book/commands
      - file: book/city-file
      - file: book/models
      - file: book/api
      - file: book/reproducing
      - file: book/performance
  - caption: Reference
    chapters:
      - file: book/provenance
      - file: book/glossary
      - file: book/references
      - file: book/contributing
