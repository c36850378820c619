from recourse_assets.cli.app import main

main()
