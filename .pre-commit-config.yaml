# `pre-commit install` runs the quick linters at each commit. CI runs them all:
#   pre-commit run --all-files --hook-stage manual
repos:
  - repo: local
    hooks:
      - id: clang-format
        name: clang-format
        entry: clang-format --dry-run --Werror
        files: \.(cpp|hpp|cu|cuh)$
        language: python
        # Pinned, because each release has new opinions. One list gives all hooks one environment.
        additional_dependencies: &linters
          [clang-format==23.1.*, clang-tidy==23.1.*, ruff==0.17.*, mypy==2.5.*,
           matplotlib==3.11.*, scipy, scipy-stubs, jinja2, typer, rich, python-pptx, types-pygments]
      - id: ruff-format
        name: ruff format
        entry: ruff format --check
        pass_filenames: false
        language: python
        additional_dependencies: *linters
      - id: ruff
        name: ruff check
        entry: ruff check
        pass_filenames: false
        language: python
        additional_dependencies: *linters
      - id: mypy
        name: mypy
        entry: mypy
        types: [python]
        pass_filenames: false
        language: python
        additional_dependencies: *linters
      - id: clang-tidy
        name: clang-tidy, which needs the test preset's build
        entry: clang-tidy -p build/test --quiet
        files: \.cpp$
        # Templates, and answers that stand for students' work.
        exclude: ^(python/|tests/exercises/answers/)
        stages: [manual]
        language: python
        additional_dependencies: *linters
