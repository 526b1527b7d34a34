format: jb-book
root: book/index
parts:
  - caption: Findings
    chapters:
      - file: notebooks/scoreboard
  - caption: Foundations
    chapters:
      - file: notebooks/data
      - file: notebooks/toolbox
  - caption: Five papers
    chapters:
      - file: notebooks/cloud
      - file: notebooks/holiday
      - file: notebooks/rider-split
      - file: notebooks/arma-rbf
      - file: notebooks/destination
  - caption: In practice
    chapters:
      - file: notebooks/pooled
      - file: notebooks/compare
      - file: notebooks/your-city
      - file: notebooks/which-method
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
