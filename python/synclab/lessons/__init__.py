"""The lessons: in a terminal, as pages that are filled from a run, and as slides.

The Markdown is the one source, and docs/pages.md describes its conventions. `path` finds the
lessons and their order. `blocks` computes what stands between two markers, for the docs' generator
and for a run alike. `document` parses a file, which `page` turns into HTML and `slides` into a
deck. `site` follows the links from page to page, and collects the files of a report's lessons/.
"""
