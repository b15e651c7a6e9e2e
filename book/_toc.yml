# Jupyter Book insists on this file. The real table of contents is ../_toc.yml.
format: jb-book
root: index
