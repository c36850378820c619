load_from:
  - python_module: recourse_assets.definitions
