from earmeter.cli import main

main()
