title: How many independent forecasts are in a crowd?
author: The crowdworth authors
copyright: "2027"
only_build_toc_files: true

# crowdworth.book.build.extension executes the notebooks, through papermill, before Sphinx reads them.
execute:
  execute_notebooks: "off"

parse:
  myst_enable_extensions: [amsmath, colon_fence, deflist, dollarmath]

repository:
  url: ""

sphinx:
  extra_extensions: [sphinx-mathjax-offline, sphinx.ext.autodoc, sphinx.ext.napoleon]
  local_extensions:
    crowdworth.book.build.extension: lib
  recursive_update: true
  config:
    project: crowdworth
    language: en
    numfig: true
    autodoc_typehints: none
    # Estimators get these from scikit-learn, with docstrings that cite its own manual.
    autodoc_default_options:
      exclude-members: get_metadata_routing, score, set_fit_request, set_score_request
    napoleon_use_ivar: true
    # Keeps the last underscore of a fitted attribute, such as weights_.
    strip_signature_backslash: true
    myst_heading_anchors: 3
    nb_render_markdown_format: myst
    templates_path: [_templates]
    # A shell's prompts, and the comments that zsh would take for arguments.
    copybutton_exclude: .gp, .gp ~ .c1
    html_context: {default_mode: auto}
    # Every page loads whatever is in _static/, so the explorer and the search keep their files apart.
    html_extra_path: [_explorer, _search]
    html_theme_options:
      # The default adds a second search button, which breaks the menu on phones.
      navbar_persistent: []
      use_download_button: false
      use_fullscreen_button: false
