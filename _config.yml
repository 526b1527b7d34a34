title: railnb
author: the railnb contributors
copyright: "2027"
only_build_toc_files: true
execute:
  execute_notebooks: "off"  # `railnb build` runs them first, with papermill
bibtex_bibfiles: [book/references.bib]
parse:
  myst_enable_extensions: [colon_fence, deflist, dollarmath]
launch_buttons:
  binderhub_url: ""
sphinx:
  recursive_update: true
  config:
    # Jupyter Book's own list has sphinx_thebe, whose script fails on every page.
    extensions:
      - jupyter_book
      - myst_nb
      - sphinx-mathjax-offline
      - sphinx.ext.autodoc
      - sphinx.ext.napoleon
      - sphinx_book_theme
      - sphinx_comments
      - sphinx_copybutton
      - sphinx_external_toc
      - sphinxcontrib.bibtex
    nb_render_markdown_format: myst
    nb_merge_streams: true
    myst_heading_anchors: 3
    # A chapter that was not run has no sections to link to. The browser test checks every link.
    suppress_warnings: [myst.domains, myst.xref_missing]
    autodoc_typehints: none
    napoleon_use_ivar: true
    autodoc_member_order: bysource
    html_static_path: [book/static]
    html_show_search_summary: false  # summaries need a server; the results do not
    html_css_files: [railnb.css]
    html_js_files: [railnb.js]
    html_context: {default_mode: auto}
    html_theme_options:
      navbar_persistent: []
      use_fullscreen_button: false
      logo: {text: railnb}
