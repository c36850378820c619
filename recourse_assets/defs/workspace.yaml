load_from:
  - python_module:
      module_name: recourse_assets.defs.saved_config
      location_name: recourse.toml
  - python_module: recourse_assets.definitions
